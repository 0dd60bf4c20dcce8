// Talks between a platform's page, our page in its frame, and the window that this one opens.
"use strict";

document.getElementById("close")?.addEventListener("click", () => {
  (opener || parent).postMessage({ subject: "org.imsglobal.lti.close" }, "*");
});

// A platform lets each of its logins be used once.
const leave = document.getElementById("leave");
leave?.addEventListener("click", () => {
  leave.parentElement.hidden = true;
  document.getElementById("left").hidden = false;
});

// The platform expects the teacher's choice in its frame, so the window hands it to the page that is still there.
const passOn = document.getElementById("pass-on");
addEventListener("message", ({ origin, data, source }) => {
  if (!passOn || origin !== location.origin || !data?.JWT) return;
  passOn.action = data.action;
  passOn.JWT.value = data.JWT;
  source.close();
  passOn.submit();
});

for (const form of document.querySelectorAll("form.choice")) {
  form.addEventListener("submit", (event) => {
    try {
      if (!opener.document.getElementById("pass-on")) return;
    } catch {
      return; // The platform opened this window itself, or its frame is gone.
    }
    event.preventDefault();
    opener.postMessage({ action: form.action, JWT: form.JWT.value }, location.origin);
  });
}
