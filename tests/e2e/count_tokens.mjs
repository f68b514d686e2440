// Reads a JSON list of texts, and prints the number of tokens in each, as JSON.
// Argument: the folder with node_modules.
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";

const { countTokens } = createRequire(`${process.argv[2]}/`)("@anthropic-ai/tokenizer");
console.log(JSON.stringify(JSON.parse(readFileSync(0, "utf8")).map(countTokens)));
