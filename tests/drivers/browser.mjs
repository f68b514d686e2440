// Drives a page in Chromium for harness/browser.py. The arguments are the folder with node_modules
// and the browser. Each line of stdin is a JSON list of a method of Playwright's Page, such as
// "keyboard.press", and its arguments. Each line of stdout has its result.
import { createRequire } from "node:module";
import { createInterface } from "node:readline";

const [packages, executablePath] = process.argv.slice(2);
const { chromium } = createRequire(`${packages}/`)("playwright-core");
const browser = await chromium.launch({ executablePath, args: ["--disable-gpu"] });
const page = await browser.newPage({ viewport: { width: 1100, height: 860 } });

const complaints = [];
page.on("console", (message) => message.type() === "error" && complaints.push(message.text()));
page.on("pageerror", (error) => complaints.push(error.message));
page.takeComplaints = () => complaints.splice(0);

for await (const line of createInterface({ input: process.stdin })) {
  const [path, ...values] = JSON.parse(line);
  const [name, inner] = path.split(".");
  try {
    const result = await (inner ? page[name][inner](...values) : page[name](...values));
    console.log(JSON.stringify({ result: ["goto", "reload", "screenshot"].includes(name) ? null : result }));
  } catch (error) {
    console.log(JSON.stringify({ error: error.message }));
  }
}
await browser.close();
