// What a client does with a plan: confirm it, send its steps, and send intents.
import { control, get, newId, path, reply } from './client.js';

export const readPlan = (id) => get(path`/plans/${id}`);

export const succeeded = (record, step) => record.outcomes.some((outcome) =>
  outcome.stepId === step.id && outcome.attributed && outcome.status >= 200 && outcome.status < 300);

// Resolves to the permit to run the steps, or to nothing if the host runs them.
export async function confirm({ id, plan, confirmation }) {
  const answer = await reply(confirmation.conversationId, { kind: 'confirm', planId: id, digest: plan.digest, confirmationToken: confirmation.token });
  return answer.acceptance;
}

// Sends stop, cancel-initial, leave or keep, saying exactly what the user was looking at.
export function sendIntent({ id, recovery: view }, kind, cause = 'user') {
  const intent = {
    kind, planId: id, cause, correlation: newId(), capturedRound: view.round, expectedSlotVersion: view.slots[kind],
    target: view.executionId ? { type: 'execution', id: view.executionId } : { type: 'generation', id: view.generation },
  };
  if (kind === 'leave' || kind === 'keep') {
    intent.acknowledgment = {
      sourceDecisionKey: view.decisionKey, evidenceDigest: view.evidenceDigest, unknownCount: view.unknownCount,
      evidenceVersion: view.versions.evidence, winnerVersion: view.versions.winner, decisionResolutionVersion: view.versions.decisionResolution,
    };
  }
  if (kind === 'keep') intent.review = view.remaining > 0 ? 'forward-only' : 'end-retention';
  const send = () => control(path`/plans/${id}/safety-control`, intent);
  return send().catch(send); // the same intent twice is answered from the record
}

// Sends the confirmed requests in order, each at most once, with the user's own
// cookie. On any trouble it stops the plan and says why; it never undoes anything.
export async function run(confirmed, acceptance, { onRecord, askForCode }) {
  let record = confirmed, cause, renewing = true;
  const heartbeat = () => control(path`/plans/${confirmed.id}/heartbeat`, acceptance).catch(() => { renewing = false; });
  const heartbeats = setInterval(heartbeat, 10_000);
  const stillRunning = async () => {
    cause = 'connection-lost';
    onRecord(record = await readPlan(confirmed.id));
    if (record.state !== 'running') return false;
    cause = renewing ? 'plan-changed' : 'renewal-refused';
    if (!renewing || record.plan.digest !== confirmed.plan.digest) throw new Error('The plan cannot go on.');
    return true;
  };
  try {
    await heartbeat();
    if (!await stillRunning()) return;
    for (const [position, step] of confirmed.plan.steps.entries()) {
      const { method, body } = step.request;
      const headers = {
        'Content-Type': 'application/json', ...step.request.headers, 'Waypoint-Step': `${confirmed.id}.${position}`,
        'Waypoint-Execution': acceptance.executionId, 'Waypoint-Fence': acceptance.fence,
      };
      if (step.stepUp) {
        cause = 'step-up-failed';
        headers['Waypoint-Step-Up'] = await askForCode();
        if (!await stillRunning()) return;
      }
      cause = 'step-failed';
      const response = await fetch(step.request.path, { method, headers, body });
      if (!await stillRunning()) return;
      cause = response.ok ? 'attribution-missing' : step.stepUp && response.status === 403 ? 'step-up-failed' : 'step-failed';
      if (!succeeded(record, step)) throw new Error('The step did not succeed.');
    }
  } catch {
    await sendIntent(record, 'stop', cause);
  } finally {
    clearInterval(heartbeats);
  }
}
