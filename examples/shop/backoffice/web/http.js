// A refusal from the server. Waypoint's carry a code; the shop's own, only a detail.
export class Problem extends Error {
  constructor(status, { code = 'in-doubt', id, detail, confirmation }) {
    super(detail ?? (confirmation ? `That confirmation is ${confirmation.reason}. Look at the plan again.` : `The server said: ${id ?? code}.`));
    Object.assign(this, { status, code });
  }
}

export async function fetchJSON(method, path, body, headers = {}) {
  const response = await fetch(path, {
    method, body: JSON.stringify(body), headers: { 'Content-Type': 'application/json', ...headers },
    signal: AbortSignal.timeout(10_000),
  });
  const answer = await response.json().catch(() => ({}));
  if (response.status === 401) dispatchEvent(new Event('signed-out'));
  if (!response.ok) throw new Problem(response.status, answer);
  return answer;
}
