// Reads a JSON list of texts, and prints the number of tokens in each, as JSON.
// Argument: the folder with node_modules.
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";

// Its own countTokens() would load the vocabulary again for each text.
const tokenizer = createRequire(`${process.argv[2]}/`)("@anthropic-ai/tokenizer").getTokenizer();
const countTokens = (text) => tokenizer.encode(text.normalize("NFKC"), "all").length;
console.log(JSON.stringify(JSON.parse(readFileSync(0, "utf8")).map(countTokens)));
