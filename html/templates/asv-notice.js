// On asv's own pages: says whether the numbers in view are steady or raw.
function showNotices(notices) {
  const notice = document.createElement("p");
  notice.id = "notice";
  notice.setAttribute("role", "status");
  document.body.append(notice);

  function show() {
    const page = decodeURIComponent(location.hash.replace(/^#\/?/, "").split("?")[0]);
    const [text, name, address] = Object.hasOwn(notices, page) ? notices[page] : notices[""];
    const link = Object.assign(document.createElement("a"), { textContent: name, href: address });
    notice.replaceChildren(`${text} `, link);
  }

  // asv places its panels itself, so they are told how much room the notice takes.
  new ResizeObserver(() => {
    document.body.style.setProperty("--notice", `${notice.offsetHeight}px`);
  }).observe(notice);
  addEventListener("hashchange", show);
  show();
}
