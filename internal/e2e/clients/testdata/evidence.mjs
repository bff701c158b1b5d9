// Checks a line's evidence with nothing of ours: npm's canonicalize and Node's crypto.
// Usage: node evidence.mjs LINE-URL EXPORT-FILE TEXT-THAT-EVERY-KIND-OF-DOCUMENT-MUST-HOLD
import assert from "node:assert/strict";
import { createHash, createPublicKey, verify } from "node:crypto";
import { readFileSync } from "node:fs";
import canonicalize from "canonicalize";

const [line, exportFile, awkward] = process.argv.slice(2);
const get = async (path) => (await fetch(line + path)).text();
const getJSON = async (path) => JSON.parse(await get(path));
const sha256 = (...parts) => parts.reduce((hash, part) => hash.update(part), createHash("sha256")).digest();

const keys = new Map();
for (const jwk of (await getJSON("/.well-known/playbakk/receipt-key.json")).keys) {
  const key = createPublicKey({ key: jwk, format: "jwk" });
  assert.equal(jwk.kid, "pbk-" + sha256(key.export({ type: "spki", format: "der" })).toString("base64url").slice(0, 16));
  keys.set(jwk.kid, key);
}
const signs = ({ keyId, signature }, value) =>
  verify(null, Buffer.from(canonicalize(value)), keys.get(keyId), Buffer.from(signature, "base64url"));

for (const path of ["/.well-known/dmi.json", "/.well-known/agent-card.json"]) {
  const { signatures, ...document } = await getJSON(path);
  assert.ok(canonicalize(document).includes(awkward), `${path} lacks the text`);
  assert.ok(signs(signatures[0], document), path);
  assert.ok(!signs(signatures[0], { ...document, extra: 1 }));
}

const chain = readFileSync(exportFile, "utf8").trimEnd().split("\n").map((text) => JSON.parse(text));
assert.ok(chain.some((receipt) => canonicalize(receipt).includes(awkward)), "the receipts lack the text");
let prev = null;
for (const receipt of chain) {
  assert.equal(receipt.payload.prev, prev);
  assert.ok(signs(receipt, receipt.payload), receipt.payload.id);
  prev = sha256(canonicalize(receipt)).toString("base64url");
  const served = await getJSON(`/receipts/${receipt.payload.id}`);
  assert.deepEqual([served.receipt, served.hash, served.verified], [receipt, prev, true]);
}

// RFC 6962 section 2.1, as it is written there.
const leaves = chain.map((receipt) => sha256(Buffer.of(0), canonicalize(receipt)));
const split = (hashes) => 2 ** Math.floor(Math.log2(hashes.length - 1));
const root = (hashes, k = split(hashes)) =>
  hashes.length === 1 ? hashes[0] : sha256(Buffer.of(1), root(hashes.slice(0, k)), root(hashes.slice(k)));
const auditPath = (m, hashes, k = split(hashes)) => {
  if (hashes.length === 1) return [];
  const [left, right] = [hashes.slice(0, k), hashes.slice(k)];
  return m < k ? [...auditPath(m, left), root(right)] : [...auditPath(m - k, right), root(left)];
};

const [text, signatureLine] = (await get("/receipts/checkpoint")).split("\n\n");
assert.equal(text, [`${new URL(line).host}/receipts`, chain.length, root(leaves).toString("base64")].join("\n"));
const [currentKey] = keys.values();
assert.ok(verify(null, Buffer.from(text + "\n"), currentKey, Buffer.from(signatureLine.split(" ")[2], "base64").subarray(4)));
for (const [m, receipt] of chain.entries()) {
  const proof = await getJSON(`/receipts/${receipt.payload.id}/proof`);
  assert.deepEqual([proof.position, proof.hashes], [m, auditPath(m, leaves).map((hash) => hash.toString("base64"))]);
}
console.log(`verified ${chain.length} receipts under ${keys.size} keys`);
