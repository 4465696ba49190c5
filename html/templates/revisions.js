// A link may name a revision by any length of its hash.
"use strict";

function followLongHash() {
  if (/^#[0-9a-f]{9,}$/.test(location.hash)) location.replace(location.hash.slice(0, 9));
}

addEventListener("hashchange", followLongHash);
followLongHash();
