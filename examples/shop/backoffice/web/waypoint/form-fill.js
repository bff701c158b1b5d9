import { follow, get, newId, path, post, reply } from './client.js';

// Asks the assistant to draft a form's fields. Nothing is saved this way.
export async function draft(subject, text, fields) {
  const { id } = await post('/conversations', { mode: 'form-fill', title: subject.label, clientCreationId: subject.key, subject });
  const conversation = () => get(path`/conversations/${id}`);
  const earlier = (await conversation()).messages.length;
  const requestId = newId();
  await reply(id, { kind: 'form-fill', request: { requestId, text, references: [], attachments: [], fields } });

  let unfollow;
  return new Promise((resolve, reject) => {
    const look = async () => {
      const { messages, replyStatus } = await conversation();
      const answers = messages.slice(earlier);
      const result = answers.flatMap((message) => message.blocks).find((block) => block.body.requestId === requestId);
      if (result) resolve(result.body.values);
      else if ([replyStatus, answers.at(-1)?.status].some((status) => status === 'failed' || status === 'unavailable')) {
        reject(new Error('The assistant could not draft this form.'));
      }
    };
    unfollow = follow(id, () => look().catch(reject));
  }).finally(() => unfollow());
}
