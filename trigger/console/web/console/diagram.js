// Draws a small directed graph from the top down.

import { h, svg } from '../shared/dom.js';

const box = { width: 176, height: 54 };
const pitch = { x: 200, y: 104 };
const margin = 6;

/**
 * Puts each node below all that lead to it, and gives an edge that skips rows a
 * place of its own in each, so that it runs beside the nodes and not under them.
 * A node's first edge goes straight down. A draft may hold a cycle, whose
 * closing edge is left out.
 */
function layOut(nodes, edges) {
  const leaving = (key) => edges.filter(({ from }) => from === key);
  const order = [];
  const state = new Map();
  const forward = new Set();
  const visit = (key) => {
    state.set(key, 'open');
    for (const edge of leaving(key)) {
      if (state.get(edge.to) !== 'open') forward.add(edge);
      if (!state.has(edge.to)) visit(edge.to);
    }
    state.set(key, 'done');
    order.unshift(key);
  };
  nodes.forEach(({ key }) => state.has(key) || visit(key));

  const rows = new Map(order.map((key) => [key, 0]));
  for (const edge of order.flatMap(leaving).filter((each) => forward.has(each))) rows.set(edge.to, Math.max(rows.get(edge.to), rows.get(edge.from) + 1));

  const taken = [];
  const claim = (row, leftmost) => {
    const column = Math.max(taken[row] ?? 0, leftmost);
    taken[row] = column + 1;
    return { row, column };
  };
  const spots = new Map();
  const routes = [];
  const place = (key, leftmost) => {
    spots.set(key, claim(rows.get(key), leftmost));
    for (const edge of leaving(key).filter((each) => forward.has(each))) {
      const way = [spots.get(key)];
      for (let row = rows.get(key) + 1; row < rows.get(edge.to); row++) way.push(claim(row, way.at(-1).column));
      if (!spots.has(edge.to)) place(edge.to, way.at(-1).column);
      routes.push({ edge, way: [...way, spots.get(edge.to)] });
    }
  };
  nodes.forEach(({ key }) => spots.has(key) || place(key, 0));
  return { spots, routes, columns: Math.max(...taken), rows: taken.length };
}

const left = ({ column }) => margin + column * pitch.x;
const top = ({ row }) => margin + row * pitch.y;

function arrow({ edge, way }) {
  const middle = (spot) => left(spot) + box.width / 2;
  const [first, second] = way;
  const last = way.at(-1);
  // Edges that turn leave and arrive off-centre, clear of those that go straight.
  const nudge = (from, to) => (Math.sign(to.column - from.column) * box.width) / 3;
  const start = { x: middle(first) + nudge(first, second), y: top(first) + box.height };
  const end = { x: middle(last) + (way.length > 2 ? nudge(last, way.at(-2)) : 0), y: top(last) - 7 };
  let { x, y } = start;
  let d = `M${x} ${y}`;
  for (const spot of way.slice(1)) {
    const to = spot === last ? end : { x: middle(spot), y: top(spot) };
    d += `C${x} ${y + 28} ${to.x} ${to.y - 28} ${to.x} ${to.y}`;
    ({ x, y } = to);
    if (spot !== last) d += `V${(y += box.height)}`;
  }
  return svg('g.edge', { class: edge.lit ? 'lit' : '' },
    svg('path', { d }), svg('polygon', { points: `${end.x - 4.5},${end.y - 1} ${end.x + 4.5},${end.y - 1} ${end.x},${end.y + 6}` }),
    edge.label && svg('text', { x: (start.x + middle(second)) / 2, y: start.y + 26 }, edge.label));
}

/** nodes are {key, title, detail, tone, lit}, with the root first; edges are {from, to, label, lit}. */
export function diagram(name, nodes, edges) {
  const known = new Map(nodes.map((node) => [node.key, node]));
  const drawn = edges.filter(({ from, to }) => known.has(from) && known.has(to));
  if (nodes.length === 0) return null;
  const { spots, routes, columns, rows } = layOut(nodes, drawn);
  const width = (columns - 1) * pitch.x + box.width + 2 * margin;
  const height = (rows - 1) * pitch.y + box.height + 2 * margin;
  const inWords = drawn.map(({ from, to, label }) => h('li', [known.get(from).title, known.get(from).detail, label].filter(Boolean).join(', '), ' → ', known.get(to).title));
  return h('figure.diagram', { class: nodes.some(({ lit }) => lit) ? 'traced' : '', 'aria-label': name, tabindex: columns > 2 ? 0 : null },
    svg('svg', { viewBox: `0 0 ${width} ${height}`, width, 'aria-hidden': true, style: { 'min-width': `${width * 0.78}px` } },
      routes.sort((a, b) => Boolean(a.edge.lit) - Boolean(b.edge.lit)).map(arrow),
      [...known.values()].map((node) => svg('foreignObject', { x: left(spots.get(node.key)), y: top(spots.get(node.key)), ...box },
        h('.box', { class: `${node.tone ?? ''} ${node.lit ? 'lit' : ''}`, 'data-node': node.key, title: node.detail?.slice(0, 300) },
          h('strong', node.title), node.detail && h('small', node.detail.slice(0, 100)))))),
    h('ul.unseen', inWords));
}
