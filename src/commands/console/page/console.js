// Follows the open questions, and sends the person's answers. console.c is the other side.
import { followHistory } from "./history.js";
import { questionCard, questionTab } from "./question.js";
import { element, shown } from "./text.js";

// A key or a click this soon after a question has appeared was meant for something else.
const SETTLE_MS = 700;
const RETRY_MS = 2000;
const QUIET = ["Nothing is waiting", "A question appears here as soon as an assistant needs your yes."];
const ANSWERS = [
  { word: "no", key: "n", name: "No" },
  { word: "once", key: "y", name: "Yes" },
  { word: "same", key: "s", name: "Yes, and the same again" },
  { word: "rest", key: "r", name: "Yes, and the rest" },
];

const byId = (id) => document.getElementById(id);
let questions = [];
let current; // the question that is shown
let readyAt = Infinity; // when it can first be answered

// A number beyond 2^53 would be shown rounded.
function exactly(key, value, context) {
  const isHuge = typeof value === "number" && Math.abs(value) > Number.MAX_SAFE_INTEGER;
  return (isHuge && context?.source) || value;
}

async function send(method, path, secret = sessionStorage.getItem("token")) {
  const response = await fetch(path, { method, headers: { Authorization: `Bearer ${secret}` } });
  return JSON.parse(await response.text(), exactly);
}

function tell(text) {
  byId("outcome").replaceChildren(element("span", "", shown(text)));
}

async function answer(word) {
  const question = current;
  if (!question?.choices[word] || performance.now() < readyAt) return;
  readyAt = Infinity;
  const reply = await send("POST", `/answer/${question.id}/${word}`).catch(() => ({
    problem: "the console did not reply.",
  }));
  const outcome = word === "no" ? "Declined: " : "Approved: ";
  tell(reply.problem ? `Not answered: ${reply.problem}` : outcome + question.title);
  if (reply.problem && current === question) readyAt = 0;
}

function answerButton({ word, key, name }) {
  const button = element("button", word,
    element("span", "name", element("kbd", "", key.toUpperCase()), name),
    element("small", "", shown(current.choices[word])));
  button.addEventListener("click", () => answer(word));
  return button;
}

function settle() {
  readyAt = performance.now() + SETTLE_MS;
}

function drawList() {
  const tabs = questions.map((question) => {
    const tab = questionTab(question);
    tab.setAttribute("aria-current", question.id === current.id);
    tab.addEventListener("click", () => show(question));
    return tab;
  });
  byId("list").replaceChildren(element("div", "", tabs), element("small", "faint", "J and K go to the next and back"));
  byId("list").hidden = questions.length < 2;
}

function show(question) {
  current = question;
  settle();
  byId("question").replaceChildren(questionCard(question));
  byId("answers").replaceChildren(...ANSWERS.filter(({ word }) => question.choices[word]).map(answerButton));
  byId("answers").hidden = false;
  window.scrollTo(0, 0);
  drawList();
}

function showNotice(title, text) {
  current = undefined;
  byId("question").replaceChildren(element("div", "notice", element("h1", "", title), element("p", "faint", text)));
  byId("list").hidden = byId("answers").hidden = true;
}

// A question that comes never takes the place of the one that is being read.
function update(latest, notice = QUIET) {
  questions = latest;
  const number = questions.length;
  document.title = number ? `(${number}) Your answer is needed · aws-mcp` : "aws-mcp";
  byId("icon").href = number ? "waiting.svg" : "quiet.svg";
  byId("status").textContent = number ? `${number} ${number > 1 ? "questions are" : "question is"} waiting` : "";
  byId("history").hidden = number > 0 || notice !== QUIET;
  if (!number) showNotice(...notice);
  else if (questions.some(({ id }) => id === current?.id)) drawList();
  else show(questions[0]);
}

function onKey(event) {
  if (event.ctrlKey || event.metaKey || event.altKey || event.repeat || !current) return;
  const key = event.key.toLowerCase();
  const step = { j: 1, k: -1 }[key];
  const index = questions.findIndex(({ id }) => id === current.id);
  if (step && questions[index + step]) show(questions[index + step]);
  const chosen = ANSWERS.find((each) => each.key === key);
  if (chosen) answer(chosen.word);
}

async function signIn() {
  const code = location.hash.slice(1);
  history.replaceState(null, "", "/");
  const { token } = code ? await send("POST", "/session", code) : {};
  if (token) sessionStorage.setItem("token", token);
}

async function follow() {
  for (let version = 0; ;) {
    const reply = await send("GET", `/questions/${version}`).catch(() => undefined);
    version = reply?.version ?? 0;
    if (reply?.questions) {
      update(reply.questions);
    } else if (reply) {
      return update([], ["This page is locked", "Each link works once. The terminal in which aws-mcp console runs shows a new one."]);
    } else {
      update([], ["The console has stopped", "Start it again with aws-mcp console."]);
      await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
    }
  }
}

document.addEventListener("keydown", onKey);
// Keys that were being typed into another window must not answer.
window.addEventListener("focus", () => readyAt < Infinity && settle());
window.addEventListener("hashchange", () => location.reload());
signIn().finally(() => Promise.all([follow(), followHistory(byId("history"), send, tell)]));
