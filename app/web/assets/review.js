// The login, and edits of a span that is selected on a chart.
"use strict";

const HOUR_MS = 3600e3;
const loginForm = document.querySelector("#login form");
const editForm = document.querySelector("#edit form");
const reviewButton = document.getElementById("review");
let session = { name: "", editing: false, advice: "" };
let editable = null;
let afterLogin = null;

function ask(address, options = {}) {
  const headers = { "X-Supersite-Login": localStorage.getItem("login") ?? "" };
  return fetch(address, { ...options, headers });
}

async function post(address, content) {
  const response = await ask(address, { method: "POST", body: JSON.stringify(content) });
  if (!response.ok) throw Object.assign(new Error(await response.text()), { status: response.status });
  return response.json();
}

function showSession(fresh) {
  session = fresh;
  const button = document.getElementById("logout");
  button.hidden = !session.name;
  setText("logout", `Log out ${session.name}`);
}

function showEditable(fresh) {
  editable = fresh;
  reviewButton.hidden = !editable;
  if (!editable) setReviewing(false);
}

function openForm(form) {
  form.querySelector("output").textContent = "";
  if (!form.parentElement.open) form.parentElement.showModal();
}

function withLogin(work) {
  if (session.name) return work();
  if (!session.editing) return say(`Editing is off. ${session.advice}`);
  afterLogin = work;
  openForm(loginForm);
}

function say(text, undoable = "") {
  document.getElementById("outcome").hidden = !text;
  setText("said", text);
  const button = document.getElementById("take-back");
  button.hidden = !undoable;
  button.onclick = () => undo(undoable);
}

function setReviewing(on) {
  if (reviewButton.getAttribute("aria-pressed") === String(on)) return;
  reviewButton.setAttribute("aria-pressed", on);
  document.getElementById("hint").hidden = !on;
  selectSpans(on ? openEdit : null);
}

// Plots hold the station's clock as if it were UTC.
const milliseconds = (time) => {
  const [day, clock = "00:00"] = time.split(/[ T]/);
  return Date.parse(`${day}T${clock.padEnd(5, ":00")}Z`);
};

// Means are hourly, so a span of hours snaps to their edges.
function openEdit(figure, range) {
  if (figure) {
    const origin = milliseconds(figure.layout.xaxis.range[0]);
    const edges = range.map(milliseconds).sort((a, b) => a - b);
    const step = edges[1] - edges[0] > 2 * HOUR_MS ? HOUR_MS : 60e3;
    const snapped = (time) => new Date(origin + Math.round((time - origin) / step) * step).toISOString().slice(0, 16);
    [editForm.start.value, editForm.end.value] = edges.map(snapped);
  }
  const names = editable.feeds.map((feed) => feed.join("/"));
  const own = `${editable.owner}/`;
  editForm.feed.replaceChildren(new Option("", own), ...names.map((name) => new Option(name.startsWith(own) ? name.slice(own.length) : name, name)));
  editForm.feed.value = names.find((name) => name === own + figure?.instruments[0]) ?? own;
  editForm.reason.value = editForm.variables.value = "";
  editForm.dataset.timezone = editable.timezone;
  setText("clock", `Times are in ${editable.timezone}.`);
  fitForm();
  openForm(editForm);
}

function fitForm() {
  const action = editForm.elements.kind.value;
  document.getElementById("of-flags").hidden = action !== "flag";
  editForm.code.disabled = action !== "flag";
  editForm.feed.options[0].text = action === "note" ? "the whole place" : "choose one";
}

async function undo(target) {
  try {
    say((await post("api/edit", { action: "undo", target })).outcome);
  } catch (error) {
    say(error.message);
  }
  refresh();
}

// The form stays open with the server's reason if that refuses.
function onSubmit(form, work) {
  form.querySelector("[type=button]").onclick = () => form.parentElement.close();
  form.onsubmit = async (event) => {
    event.preventDefault();
    const button = form.querySelector("[type=submit]");
    button.disabled = true;
    try {
      await work();
      form.parentElement.close();
      refresh();
    } catch (error) {
      form.querySelector("output").textContent = error.message;
      if (error.status === 401 && form === editForm) {
        afterLogin = () => openForm(editForm);
        openForm(loginForm);
      }
    }
    button.disabled = false;
  };
}

onSubmit(loginForm, async () => {
  const name = loginForm.username.value;
  localStorage.setItem("login", (await post("api/login", { name, password: loginForm.password.value })).token);
  loginForm.password.value = "";
  showSession({ ...session, name });
  afterLogin?.();
  afterLogin = null;
});

onSubmit(editForm, async () => {
  const { kind, feed, start, end, code, variables, reason } = editForm.elements;
  const [station, instrument] = feed.value.split("/");
  const ofFlag = { code: Number(code.value), variables: variables.value.split(/[\s,]+/).filter(Boolean) };
  const { id, outcome } = await post("api/edit", {
    action: kind.value, station, instrument, start: start.value, end: end.value,
    timezone: editForm.dataset.timezone, reason: reason.value, ...(kind.value === "flag" && ofFlag),
  });
  say(outcome, id);
});

editForm.onchange = fitForm;
reviewButton.onclick = () =>
  reviewButton.getAttribute("aria-pressed") === "true" ? setReviewing(false) : withLogin(() => setReviewing(true));
document.getElementById("type-span").onclick = () => openEdit();
document.getElementById("dismiss").onclick = () => say("");
document.getElementById("logout").onclick = async () => {
  await post("api/logout", {}).finally(() => localStorage.removeItem("login"));
  location.reload();
};
