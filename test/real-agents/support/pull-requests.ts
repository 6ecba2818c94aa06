import { randomInt } from 'node:crypto';

/** GitHub's webhook for a review comment on a pull request to `acme/shop`, ready for `signedDelivery`. */
export function reviewComment({ number, branch, text, fork, association = 'MEMBER' }) {
  const time = new Date().toISOString();
  const written = { user: { login: 'alice' }, author_association: association, created_at: time, updated_at: time };
  const repository = { id: 1, full_name: 'acme/shop' };
  const head = { ref: branch, sha: '0'.repeat(40), repo: fork ? { id: 2, full_name: fork } : repository };
  return {
    name: 'pull_request_review_comment',
    body: {
      action: 'created',
      repository,
      comment: { ...written, id: randomInt(2 ** 31), body: text },
      pull_request: { ...written, number, state: 'open', head, base: { ref: 'main', repo: repository } },
    },
  };
}
