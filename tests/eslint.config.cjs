const js = require("@eslint/js");

const globals = { console: "readonly", process: "readonly", URL: "readonly" };
// Every Node in a script loads the hook, also the version 12 of Ubuntu 22.04.
const hook = { ecmaVersion: 2019, sourceType: "commonjs", globals: { Buffer: "readonly" } };
const browser = "document fetch history location performance sessionStorage setTimeout window";
const page = { globals: Object.fromEntries(browser.split(" ").map((name) => [name, "readonly"])) };
module.exports = [
  js.configs.recommended,
  { languageOptions: { globals } },
  { files: ["src/plugin/**/*.js"], languageOptions: hook },
  { files: ["src/commands/console/page/*.js"], languageOptions: page },
];
