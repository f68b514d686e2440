// Draws the calls that changed something, as journal/history.h describes them, each with its undo.
import { count, element, shown } from "./text.js";

const REFRESH_MS = 1000;

const short = (id) => id.slice(0, 8);
const line = (text, className = "") => element("p", className, shown(text));

function changesOf(call) {
  const item = ([name, number]) =>
    element("li", "", element("strong", "", `${count(number)} × `), shown(name));
  return element("ul", "changes", Object.entries(call.changes).map(item));
}

function detailOf(detail) {
  const outcome = [detail.outcome, detail.error].filter(Boolean).join(": ");
  return element("div", "detail",
    line(`${detail.operation}, ${outcome}`),
    element("ul", "changes", (detail.targets ?? []).map((target) => element("li", "", shown(target)))),
    detail.undo.map((text) => line(`Undo ${text}.`, "faint")));
}

// They are fetched when the person opens them.
function detailsOf(call, send) {
  const details = element("details", "", element("summary", "faint", "Each change"));
  details.addEventListener("toggle", async () => {
    const reply = await send("GET", `/history/${call.call}`);
    const more = reply.count - reply.details?.length;
    details.append(...(reply.details ?? []).map(detailOf));
    if (reply.problem || more > 0) details.append(line(reply.problem ?? `And ${count(more)} more, which aws-mcp log --changes shows.`));
  }, { once: true });
  return details;
}

function outputOf(undo) {
  const lines = undo.is_running ? ["Reading what is there now. Nothing is sent before you have said yes."] : undo.output.split("\n");
  return element("div", undo.has_failed && !undo.is_running ? "final result" : "result", lines.filter(Boolean).map((text) => line(text)));
}

function cardOf(call, undo, send, start) {
  const time = new Date(call.time).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
  const button = call.can_undo && element("button", "", "Undo…");
  if (button) {
    button.disabled = Boolean(undo?.is_running);
    button.addEventListener("click", () => start(call));
  }
  return element("article", "call",
    element("div", "top", element("span", "faint", shown(`${time}, ${call.tool}, ${short(call.call)}`)), button),
    call.undoes ? line(`Undo of call ${short(call.undoes)}`) : element("code", "", shown(call.command)),
    changesOf(call),
    line(call.undo, "faint"),
    undo?.call === call.call && outputOf(undo),
    detailsOf(call, send));
}

/** Keeps the element up to date for as long as the page is open. */
export async function followHistory(holder, send, tell) {
  let drawn;
  async function refresh() {
    const reply = document.hidden ? undefined : await send("GET", "/history").catch(() => undefined);
    if (!reply || JSON.stringify(reply) === drawn) return;
    drawn = JSON.stringify(reply);
    const cards = (reply.calls ?? []).map((call) => cardOf(call, reply.undo, send, start));
    holder.replaceChildren(element("h2", "", "History"),
      ...(cards.length ? cards : [line(reply.problem ?? "No call has changed anything yet.", "faint")]));
  }
  async function start(call) {
    const { problem } = await send("POST", `/undo/${call.call}`);
    if (problem) tell(`Not undone: ${problem}`);
    await refresh();
  }
  for (;;) {
    await refresh();
    await new Promise((resolve) => setTimeout(resolve, REFRESH_MS));
  }
}
