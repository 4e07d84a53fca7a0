// Selecting rows in a queue, and the running difference of a match by hand.
const QTY_PLACES = 18;
const CASH_PLACES = 36;
const all = (selector, root) => [...root.querySelectorAll(selector)];

function showSelection(form, everything) {
  const boxes = all("[name=ids]", form);
  const count = everything ? Number(form.dataset.total) : boxes.filter((box) => box.checked).length;
  const label = form.querySelector("[data-count]");
  const actions = form.querySelector("fieldset");
  label.dataset.idle ??= label.textContent;
  label.textContent = count ? `${everything ? "All " : ""}${count.toLocaleString("en")} selected` : label.dataset.idle;
  actions.hidden = actions.disabled = !count;
  form.querySelector("[data-all-matching]").hidden = everything;
  form.elements.matching.disabled = !everything;
  if (everything) for (const box of all("[type=checkbox]", form)) box.checked = true;
}

// Amounts are whole numbers of their last decimal place, as in the matcher, so nothing is rounded on the way.
function written(units, places, least = 0) {
  const digits = (units < 0n ? -units : units).toString().padStart(places + 1, "0");
  const fraction = digits.slice(-places).replace(/0+$/, "").padEnd(least, "0");
  return BigInt(digits.slice(0, -places)).toLocaleString("en") + (fraction ? `.${fraction}` : "");
}

function showDifference(form) {
  const positions = new Map();
  const cash = new Map();
  const add = (sums, name, amount) => sums.set(name, (sums.get(name) ?? 0n) + amount);
  const counts = all("[data-side]", form).map((side) => {
    const ticked = all("[name=fill_ids]:checked", side).map((box) => box.dataset);
    for (const fill of ticked) {
      const direction = (fill.way === "buy") === (side.dataset.side === "exchange") ? 1n : -1n;
      add(positions, fill.symbol, direction * BigInt(fill.qty));
      add(cash, fill.currency, -direction * BigInt(fill.value));
    }
    const total = ticked.reduce((sum, fill) => sum + BigInt(fill.qty), 0n);
    side.querySelector("[data-total]").textContent = `${ticked.length} ticked, for ${written(total, QTY_PLACES)}`;
    return ticked.length;
  });
  const listed = (sums, places, least) =>
    [...sums].filter(([, sum]) => sum).map(([name, sum]) => `${sum < 0n ? "−" : "+"}${written(sum, places, least)} ${name}`);
  const left = [...listed(positions, QTY_PLACES, 0), ...listed(cash, CASH_PLACES, 2)];
  const bothSides = counts.every(Boolean);
  const output = form.querySelector("[data-difference]");
  output.className = `notice ${bothSides ? (left.length ? "warn" : "good") : ""}`;
  output.textContent = left.length ? `Difference, if the venue is right: ${left.join(", ")}` : "No difference in quantity or cash.";
  if (!bothSides) output.textContent = "Tick at least one fill on each side.";
  form.querySelector(".primary").disabled = !bothSides;
}

document.addEventListener("click", (event) => {
  if (event.target.closest("[data-all-matching]")) showSelection(event.target.closest("form"), true);
});
document.addEventListener("change", ({ target }) => {
  if (target.form?.id === "selection") showSelection(target.form, false);
  if (target.form?.matches("[data-match]")) showDifference(target.form);
  if (target.matches(".choices input")) target.focus();
  if (target.name === "order_id" && target.value) for (const radio of all("[name=key]", target.form)) radio.checked = false;
});
document.addEventListener("htmx:afterSwap", (event) => all("[data-match]", event.target).forEach(showDifference));
document.addEventListener("htmx:configRequest", ({ detail }) => {
  if (detail.elt.id === "selection" && detail.formData.has("matching")) detail.formData.delete("ids");
});
document.addEventListener("close", (event) => event.target.id === "bulk-report" && location.reload(), { capture: true });
