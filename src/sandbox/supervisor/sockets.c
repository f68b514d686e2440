#include "sandbox/supervisor/sockets.h"

#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "base/fd.h"
#include "base/file.h"
#include "base/mem.h"
#include "base/text.h"
#include "sandbox/feed.h"

enum { MAX_REFUSED = 16, MAX_COMMAND_LINE = 2 * KIB, MAX_WORDS = 8 };
/* A longer HOME names no folder. */
enum { MAX_ENVIRONMENT = 8 * MIB, MAX_VARIABLES = 2, MAX_VARIABLE = PATH_MAX };

struct listed_socket {
    int fd;
    dev_t device;
    ino_t inode;
};

static int remove_at(struct socket_list *list, size_t index)
{
    int fd = list->items[index].fd;
    memmove(list->items + index, list->items + index + 1,
            (--list->count - index) * sizeof *list->items);
    return fd;
}

void socket_list_add(struct socket_list *list, int fd)
{
    struct stat file = {0};
    fstat(fd, &file);
    if (list->count == SOCKETS_MAX_LISTED)
        close(remove_at(list, 0));
    list->items = mem_resize(list->items, list->count + 1, sizeof *list->items);
    list->items[list->count++] = (struct listed_socket){fd, file.st_dev, file.st_ino};
}

/* The list's count if it has no such file. */
static size_t index_of(const struct socket_list *list, const struct stat *file)
{
    for (size_t i = list->count; i-- > 0;)
        if (list->items[i].inode == file->st_ino && list->items[i].device == file->st_dev)
            return i;
    return list->count;
}

int socket_list_find(const struct socket_list *list, const struct stat *file)
{
    size_t index = index_of(list, file);
    return index < list->count ? list->items[index].fd : -1;
}

int socket_list_take(struct socket_list *list, const struct stat *file)
{
    size_t index = index_of(list, file);
    return index < list->count ? remove_at(list, index) : -1;
}

static json_t *first_words_of(pid_t process)
{
    AUTO_FREE char *path = text_format("/proc/%d/cmdline", process);
    AUTO_FD file = open(path, O_RDONLY | O_CLOEXEC);
    AUTO_BUF line = {0};
    ssize_t got = read(file, buf_reserve(&line, MAX_COMMAND_LINE), MAX_COMMAND_LINE);
    buf_extend(&line, got > 0 ? (size_t)got : 0);
    json_t *words = json_array();
    for (size_t at = 0; at < line.len && json_array_size(words) < MAX_WORDS;
         at += strlen(line.data + at) + 1)
        json_array_append_new(words, json_text(line.data + at));
    return words;
}

/* As they were when the program started. NULL if they cannot be read. */
static json_t *variables_of(pid_t process)
{
    AUTO_FREE char *path = text_format("/proc/%d/environ", process);
    AUTO_BUF all = {0};
    if (!file_read(path, MAX_ENVIRONMENT, &all))
        return NULL;
    json_t *told = json_array();
    for (size_t at = 0; at < all.len && json_array_size(told) < MAX_VARIABLES;
         at += strlen(all.data + at) + 1)
        if (text_matches_one_of(all.data + at, FEED_VARIABLES) &&
            strlen(all.data + at) < MAX_VARIABLE)
            json_array_append_new(told, json_text(all.data + at));
    return told;
}

/* The index of `process` among the programs, or their count if it is none of them. */
static size_t place_of(const struct sockets *sockets, pid_t process)
{
    size_t place = 0;
    while (place < sockets->program_count && sockets->programs[place] != process)
        place++;
    return place;
}

bool sockets_hand_over(struct sockets *sockets, const struct caller *caller, int connection,
                       const char *address)
{
    struct caller_status status;
    if (!caller_read_status(caller, &status))
        return false;
    if (place_of(sockets, status.process) == sockets->program_count) {
        sockets->programs =
            mem_resize(sockets->programs, sockets->program_count + 1, sizeof(pid_t));
        sockets->programs[sockets->program_count++] = status.process;
    }
    return feed_send(sockets->feed,
                     json_pack("{si so so* ss*}", "program", status.process, "argv",
                               first_words_of(status.process), "variables",
                               variables_of(status.process), "address", address),
                     connection);
}

void sockets_note_exit(struct sockets *sockets, const struct caller *caller, int status)
{
    struct caller_status facts;
    if (!sockets->program_count || !caller_read_status(caller, &facts))
        return;
    size_t place = place_of(sockets, facts.process);
    if (place == sockets->program_count)
        return;
    sockets->programs[place] = sockets->programs[--sockets->program_count];
    feed_send(sockets->feed, json_pack("{si si}", "program", facts.process, "exit", status), -1);
}

int sockets_refuse(struct sockets *sockets, const char *address, int error)
{
    /* The C library tries these for every name of a user or a host. */
    bool is_routine = text_matches_one_of(
        address, WORDS("*/nscd/*", "/run/systemd/*", "/var/lib/sss/*", "/dev/log", "*:53", "*:0"));
    if (!is_routine && sockets->refused.count < MAX_REFUSED &&
        !strv_has(&sockets->refused, address)) {
        strv_add(&sockets->refused, address);
        feed_send(sockets->feed, json_pack("{so}", "refused", json_text(address)), -1);
    }
    return call_fails_with(error);
}

void sockets_free(struct sockets *sockets)
{
    struct socket_list *lists[] = {&sockets->unused, &sockets->listeners};
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        while (lists[i]->count)
            close(lists[i]->items[--lists[i]->count].fd);
        free(lists[i]->items);
    }
    free(sockets->programs);
    strv_free(&sockets->listening);
    strv_free(&sockets->refused);
}
