// Shows the answer as it arrives. Without this, the form is posted and the page comes back whole.

const part = (id) => document.getElementById(id);
const form = part("prompt");
const SHOWN = ["reasoning", "text", "error", "code"];
let call;

async function* lines(body) {
  const reader = body.pipeThrough(new TextDecoderStream()).getReader();
  let unfinished = "";
  for (let read; !(read = await reader.read()).done; ) {
    const whole = (unfinished + read.value).split("\n");
    unfinished = whole.pop();
    yield* whole;
  }
}

async function* ask(signal) {
  // As for HTMX, the console then gives its errors as plain text.
  const headers = { "HX-Request": "true", "HX-Current-URL": location.href };
  const body = new URLSearchParams(new FormData(form));
  const response = await fetch(form.action, { method: "POST", headers, body, signal });
  if (response.headers.has("HX-Redirect")) location.assign(response.headers.get("HX-Redirect"));
  else if (response.ok) for await (const line of lines(response.body)) yield JSON.parse(line);
  else if (response.headers.get("Content-Type")?.startsWith("text/plain")) yield { error: await response.text() };
  else yield { error: `The request failed (HTTP ${response.status}).` };
}

function setBusy(busy, progress) {
  part("answer").ariaBusy = busy;
  part("stop").disabled = !busy;
  part("progress").textContent = progress;
}

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  if (part("send").disabled) return;
  part("send").disabled = true;
  call = new AbortController();
  for (const id of [...SHOWN, "outcome"]) part(id).replaceChildren();
  part("hint")?.remove();
  setBusy(true, "Answering…");
  part("answer").scrollIntoView({ block: "nearest" });

  let decision;
  let ending = "";
  try {
    for await (const news of ask(call.signal)) {
      decision ??= news.decision;
      for (const id of SHOWN) if (news[id]) part(id).append(news[id]);
      if (news.finish_reason === "length") ending = "Cut off at the output limit.";
    }
  } catch {
    if (call.signal.aborted) ending = "Stopped.";
    else part("error").append("The connection to the server was lost.");
  }
  setBusy(false, ending);
  try {
    if (decision) await htmx.ajax("GET", `${form.action}?decision=${decision}`, "#outcome");
  } finally {
    part("send").disabled = false;
  }
});

form.addEventListener("keydown", (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) form.requestSubmit();
});
part("stop").addEventListener("click", () => call.abort());
addEventListener("pagehide", () => call?.abort());
