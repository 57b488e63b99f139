// The form of the Explore tab. Its choices live in the address, like all others.
"use strict";

const exploreForm = document.getElementById("explore");
let explored = [];

// A lone comma says that no variable is chosen, where nothing at all would ask for the default.
const chooseVariables = (keys) => go(choose({ vars: keys.join() || "," }));

function showExplore(form) {
  exploreForm.hidden = !form;
  if (!form) return;
  explored = form.chosen;
  for (const [name, [options, value]] of Object.entries(form.selects)) {
    setOptions(exploreForm[name], options, value);
    exploreForm[name].parentElement.hidden = options.length < 2 && !value;
  }
  const { adding } = exploreForm;
  const listed = JSON.stringify(form.variables);
  if (adding.dataset.listed !== listed) {
    adding.replaceChildren(new Option("Add a variable…", ""), ...form.variables.map(([label, options]) => {
      const group = Object.assign(document.createElement("optgroup"), { label });
      group.append(...options.map(([key, text]) => new Option(text, key)));
      return group;
    }));
  }
  adding.dataset.listed = listed;
  adding.disabled = explored.length >= form.most;
  const chips = document.createElement("div");
  chips.append(...explored.map((key) =>
    Object.assign(document.createElement("button"), { type: "button", value: key, textContent: key, title: `Remove ${key}` })));
  mend(document.getElementById("chosen"), chips);
  document.getElementById("unzoom").hidden = !form.zoomed;
}

exploreForm.onchange = ({ target }) => {
  if (target !== exploreForm.adding) return go(choose({ [target.name]: target.value }));
  if (target.value) chooseVariables((explored = [...new Set([...explored, target.value])]));
  target.value = "";
};
document.getElementById("chosen").onclick = ({ target }) =>
  target.value && chooseVariables((explored = explored.filter((key) => key !== target.value)));

// A zoom asks the server again, which then has room for finer data.
function zoomTo(range) {
  const address = choose({ zoom: range?.map((time) => new Date(milliseconds(time)).toISOString().slice(0, 19)).join("/") });
  if (address !== choose({})) go(address);
}
document.getElementById("unzoom").onclick = () => zoomTo(null);
addEventListener("zoomed", ({ target }) => target.figure.refines && zoomTo(target.zoom));
