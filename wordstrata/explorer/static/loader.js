// Loads the page at the current URL with the stored token, which a navigation cannot send.
// The response is a script that writes the page. It blocks the parser as a slow page would, so the
// load event, scroll restoration and the session history behave as they do for any other page.

{
  const url = new URL(location);
  url.searchParams.set("token", localStorage.getItem("token") ?? "");
  document.write(Object.assign(document.createElement("script"), { src: url }).outerHTML);
}
