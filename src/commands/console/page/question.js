// Draws a question, which is a view as approval/view.h describes it.
import { count, element, shown, shownValue } from "./text.js";

const KINDS = { delete: "Delete", "may-delete": "May delete", permission: "Permissions", secret: "Secret", change: "Change" };
// A longer list starts folded, with this many names in its summary.
const MAX_OPEN_LIST = 60;
const SAMPLES = 3;

const known = (word, words) => (words.includes(word) ? word : "");
const kindOf = (question) => known(question.kind, Object.keys(KINDS));
const markOf = (holder) => known(holder.mark, ["added", "changed", "removed"]);

function badge(question) {
  return element("span", `badge ${kindOf(question)}`, KINDS[kindOf(question)]);
}

function place(question) {
  const { alias, account = "not known" } = question;
  const facts = [
    ["Account", alias ? `${alias} (${account})` : account],
    ["Region", question.region],
    ["Profile", question.profile],
    ["Endpoint", question.endpoint],
  ];
  const fact = ([name, value]) =>
    value && element("div", "", element("dt", "", name), element("dd", "", shown(value)));
  return element("dl", "place", facts.map(fact));
}

function side(row, key, otherwise) {
  return key in row ? element("td", key, shownValue(row[key])) : element("td", "none", otherwise);
}

function tableOf(rows) {
  const compares = rows.some(markOf);
  const heading = (text) => element("th", "", text);
  const line = (row) =>
    element("tr", markOf(row), element("th", "", shown(row.name)),
      compares
        ? [side(row, "before", "not there"), side(row, "after", "removed")]
        : element("td", "", shownValue(row.value)));
  return element("table", compares ? "compares" : "",
    compares && element("thead", "", element("tr", "", ["", "Now", "After"].map(heading))),
    element("tbody", "", rows.map(line)));
}

function listOf(group, isAlone) {
  const { name, items } = group;
  const list = element("ul", "", items.map((item) => element("li", "", shown(item))));
  const isLong = items.length > MAX_OPEN_LIST;
  if (isAlone && !name && !isLong) return list;
  const samples = isLong && element("span", "faint samples", shown(items.slice(0, SAMPLES).join(", ")), ", …");
  const where = name ? [" in ", element("code", "", shown(name))] : isAlone ? [] : [" in no folder"];
  const details = element("details", "",
    element("summary", "", element("strong", "", count(items.length)), where, samples), list);
  details.open = !isLong;
  return details;
}

function sectionOf(section) {
  const { rows = [], groups = [] } = section;
  return element("section", markOf(section),
    element("h2", "", shown(section.title)),
    rows.length > 0 && tableOf(rows),
    groups.map((group) => listOf(group, groups.length === 1)));
}

function origin(question) {
  const time = new Date(question.asked).toLocaleTimeString([], { timeStyle: "short" });
  const where = element("p", "faint", `At ${time}, in the folder `, shown(question.workspace.split("/").at(-1)));
  where.title = question.workspace;
  const command = element("code", "", shown(question.command ?? question.operation ?? ""));
  return element("section", "origin", element("h2", "", "Asked by"), command, where);
}

export function questionCard(question) {
  return element("article", kindOf(question),
    badge(question),
    element("h1", "", shown(question.title), "?"),
    element("p", question.is_final ? "undo final" : "undo", shown(question.undo)),
    (question.warnings ?? []).map((warning) => element("p", "warning", shown(warning))),
    (question.remarks ?? []).map((remark) => element("p", "undo", shown(remark))),
    place(question),
    (question.sections ?? []).map(sectionOf),
    origin(question));
}

/** Its entry in the list of open questions. */
export function questionTab(question) {
  return element("button", "", badge(question), element("span", "", shown(question.title)));
}
