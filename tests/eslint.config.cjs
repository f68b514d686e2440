const js = require("@eslint/js");

const globals = { console: "readonly", process: "readonly", URL: "readonly" };
const hook = { sourceType: "commonjs", globals: { Buffer: "readonly" } };
module.exports = [
  js.configs.recommended,
  { languageOptions: { globals } },
  { files: ["src/plugin/**/*.js"], languageOptions: hook },
];
