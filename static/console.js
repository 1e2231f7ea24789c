// The little that HTMX and the browser do not do by themselves. Every page works without it.

const dialog = document.getElementById("dialog");

document.addEventListener("htmx:afterSwap", ({ detail }) => {
  if (detail.target !== dialog) return;
  if (!dialog.open) dialog.showModal();
  dialog.querySelector("[aria-invalid]")?.focus();
  dialog.querySelector(".banner:is([role=alert], [role=status])")?.scrollIntoView({ block: "nearest" });
});

dialog?.addEventListener("close", () => {
  if (dialog.querySelector("[data-reload-on-close]")) location.reload();
  dialog.replaceChildren();
});

// A failed request swaps nothing, so the control that sent it is already back as it was.
function showFailure({ detail: { xhr } }) {
  const notice = document.getElementById("failure").content.firstElementChild.cloneNode(true);
  if (xhr.status) {
    const isText = xhr.getResponseHeader("Content-Type")?.startsWith("text/plain");
    notice.querySelector("p").textContent = isText ? xhr.responseText : `The request failed (HTTP ${xhr.status}).`;
  }
  const place = dialog.open ? dialog.querySelector(".stack") : document.getElementById("notices");
  // A page that polls would otherwise say it again every second.
  if (![...place.children].some((each) => each.isEqualNode(notice))) place.prepend(notice);
}
document.addEventListener("htmx:responseError", showFailure);
document.addEventListener("htmx:sendError", showFailure);

document.addEventListener("click", async (event) => {
  const { target } = event;
  if (target.matches("dialog [data-close]")) {
    event.preventDefault();
    dialog.close();
  } else if (target.matches("[data-dismiss]")) {
    target.closest(".notice").remove();
  } else if (target.matches("[data-select-all]")) {
    for (const box of target.form.querySelectorAll("[name=selected]")) box.checked = target.checked;
  } else if (target.matches("[data-copy]")) {
    const source = document.querySelector(target.dataset.copy);
    getSelection().selectAllChildren(source);
    // Browsers offer no clipboard over plain HTTP; there the selection is ready to copy.
    await navigator.clipboard?.writeText(source.textContent).then(() => (target.textContent = "Copied"));
  }
});
