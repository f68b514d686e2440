#include "base/secret_name.h"

#include <ctype.h>

#include "base/buf.h"
#include "base/text.h"

const char *const secret_name_patterns[] = {
    "*password*",
    "*passwd*",
    "*passphrase*",
    "*secret*",
    "*token*",
    "*credential*",
    "*privatekey*",
    "*plaintext*",
    "*apikey*",
    "*authkey*",
    "*authparam*",
    "*sharedkey*",
    "*keymaterial*",
    "*customerkey",
    "ssec*key",
    "*userdata",
    "*connectionstring*",
    "*authenticationcode*",
    "*samlassertion",
    "*authorization",
    "*signingkey",
    "*streamkey",
    "*pinblock",
    "parametervalue",
    "accesskey",
    "*pass",
    "*pwd",
    "*signature",
    NULL,
};

/* These name or describe a secret, and are what an auditor looks for. */
static const char *const harmless_names[] = {
    "*id",
    "*ids",
    "*arn",
    "*arns",
    "*name",
    "*length",
    "*required",
    "startingtoken",
    "nexttoken",
    "clienttoken",
    "clientrequesttoken",
    "*bypass",
    NULL,
};

bool secret_name_is(const char *name, size_t len)
{
    AUTO_BUF letters = {0};
    for (size_t i = 0; i < len; i++)
        if (isalnum((unsigned char)name[i]))
            buf_add_char(&letters, (char)tolower((unsigned char)name[i]));
    return text_matches_one_of(buf_text(&letters), secret_name_patterns) &&
           !text_matches_one_of(buf_text(&letters), harmless_names);
}
