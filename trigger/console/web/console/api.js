/** A problem document. Without a status, no answer came. */
export class Failure extends Error {
  constructor(status, { code, detail, problems = [] }) {
    super(detail);
    Object.assign(this, { status, code, problems });
  }
}

const tokens = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*/g;

/** JSON.parse, except that a number whose digits a float would change stays a string. */
const parse = (text) => JSON.parse(text.replace(tokens, (token) => (token[0] === '"' || String(Number(token)) === token ? token : `"${token}"`)));

/** JSON.stringify, except that a BigInt is written as a number. */
function encode(value) {
  if (typeof value === 'bigint') return String(value);
  if (Array.isArray(value)) return `[${value.map(encode)}]`;
  if (value?.constructor !== Object) return JSON.stringify(value);
  return `{${Object.entries(value).filter(([, item]) => item !== undefined).map(([name, item]) => `${JSON.stringify(name)}:${encode(item)}`)}}`;
}

export function withQuery(path, query = {}) {
  const search = new URLSearchParams(Object.entries(query).filter(([, value]) => value !== undefined && value !== null && value !== '')).toString();
  return search ? `${path}?${search}` : path;
}

export const strategyPath = (id, rest = '') => `v1/strategies/${encodeURIComponent(id)}${rest}`;

/** signIn is set by the shell. A call whose session ran out waits for it, so that no edit is lost. */
export const session = { signIn: null };

/** Gives the answer's body and ETag. A string or a file is sent as it is. */
export async function exchange(method, path, options = {}) {
  const { query, body, headers, signal } = options;
  let response, text;
  try {
    response = await fetch(withQuery(path, query), {
      method, signal,
      headers: { 'X-Tombola-Console': '1', ...headers },
      body: body === undefined || typeof body === 'string' || body instanceof Blob ? body : encode(body),
    });
    text = await response.text();
  } catch (error) {
    throw signal?.aborted ? error : new Failure(0, { code: 'offline' });
  }
  const answer = /json/.test(response.headers.get('Content-Type')) ? parse(text) : text;
  if (response.ok) return { body: answer, etag: response.headers.get('ETag') };
  if (answer.code !== 'unauthorized') throw new Failure(response.status, answer.code ? answer : { code: 'unavailable', detail: `HTTP ${response.status}` });
  await session.signIn();
  return exchange(method, path, options);
}

export const call = async (method, path, options) => (await exchange(method, path, options)).body;
export const get = (path, query) => call('GET', path, { query });
export const post = (path, body, query) => call('POST', path, { body, query });

/** A loader for paged: the list called name, in the answers of a route. filter is asked at each load. */
export const pagesOf = (path, name, filter = () => {}) => async (cursor) => {
  const page = await get(path, { cursor, limit: 25, ...filter() });
  return [page[name] ?? [], page.next_cursor];
};
