// Requests to the review's server.

export async function fetched(path, method = "GET", data = undefined) {
  const options = { method, body: JSON.stringify(data), headers: { "Content-Type": "application/json" } };
  const reply = await fetch(`api/${path}`, options).catch(() => {
    throw new Error("The review has stopped. Run the command again, then repeat this step.");
  });
  if (reply.ok) return reply;
  const { error } = await reply.json().catch(() => ({ error: reply.statusText }));
  throw Object.assign(new Error(error), { status: reply.status });
}

export const request = async (...what) => (await fetched(...what)).json();

/** Keeps the last few results of `load`, so that what was asked for ahead of time is at hand. */
export function remembering(load, most = 12) {
  const kept = new Map();
  return (name) => {
    if (!kept.has(name)) {
      kept.set(name, load(name));
      kept.get(name).catch(() => kept.delete(name));
      if (kept.size > most) kept.delete(kept.keys().next().value);
    }
    return kept.get(name);
  };
}
