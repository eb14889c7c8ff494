// Morphing, cutting and slicing triangle meshes. Points are [x, y, z], three typed arrays.
CohortShape.geometry = {
  /** A surface as it is drawn: faces on its `vertices`, which are numbers in the whole scene. */
  drawable(surface, faces, onlyUsed) {
    const own = onlyUsed ? Uint32Array.from(new Set(faces)) : new Uint32Array(surface.stop - surface.start).map((_, i) => i);
    const numbers = new Uint32Array(surface.stop - surface.start);
    own.forEach((vertex, i) => (numbers[vertex] = i));
    return { ...surface, vertices: own.map((vertex) => surface.start + vertex), faces: faces.map((vertex) => numbers[vertex]) };
  },

  /** The points at `mean + position * step`, which both hold x, y, z, x, y, z, ... */
  morph(vertices, mean, step, position) {
    return [0, 1, 2].map((axis) => {
      const values = new Float32Array(vertices.length);
      for (let i = 0; i < values.length; i++) {
        const at = 3 * vertices[i] + axis;
        values[i] = mean[at] + position * step[at];
      }
      return values;
    });
  },

  /** These vertices' values, times a factor. */
  gather(vertices, values, factor) {
    const own = new Float32Array(vertices.length);
    for (let i = 0; i < own.length; i++) own[i] = factor * values[vertices[i]];
    return own;
  },

  /** How far each point lies past the plane `normal . point = offset`. */
  heights([x, y, z], { normal: [a, b, c], offset }) {
    const heights = new Float32Array(x.length);
    for (let i = 0; i < x.length; i++) heights[i] = a * x[i] + b * y[i] + c * z[i] - offset;
    return heights;
  },

  /**
   * The mesh on the near side of a plane. A corner past the plane slides back along an edge until
   * it meets it, so that the cut is clean and the vertices keep their numbers.
   */
  cut(points, faces, plane) {
    const heights = this.heights(points, plane);
    const moved = points.map((values) => values.slice());
    const slid = new Float32Array(heights.length).fill(Infinity);
    const kept = [];
    for (let f = 0; f < faces.length; f += 3) {
      const corners = [faces[f], faces[f + 1], faces[f + 2]];
      if (corners.every((corner) => heights[corner] > 0)) continue;
      kept.push(...corners);
      for (const out of corners) {
        if (heights[out] <= 0) continue;
        for (const within of corners) {
          const share = heights[out] / (heights[out] - heights[within]);
          if (heights[within] > 0 || share >= slid[out]) continue;
          slid[out] = share;
          points.forEach((values, axis) => (moved[axis][out] = values[out] + share * (values[within] - values[out])));
        }
      }
    }
    return { points: moved, faces: Uint32Array.from(kept) };
  },

  /** The lines, each a list of [x, y, z], in which a plane meets a consistently wound mesh. */
  slice(points, faces, plane) {
    const heights = this.heights(points, plane);
    const count = heights.length;
    const next = new Map();
    for (let f = 0; f < faces.length; f += 3) {
      const isPast = heights[faces[f]] > 0;
      if (isPast === heights[faces[f + 1]] > 0 && isPast === heights[faces[f + 2]] > 0) continue;
      let rising, falling;
      for (let corner = 0; corner < 3; corner++) {
        const [from, to] = [faces[f + corner], faces[f + ((corner + 1) % 3)]];
        if (heights[from] <= 0 && heights[to] > 0) rising = from * count + to;
        if (heights[from] > 0 && heights[to] <= 0) falling = to * count + from;
      }
      next.set(rising, falling);
    }
    const crossing = (edge) => {
      const [below, above] = [Math.floor(edge / count), edge % count];
      const share = heights[below] / (heights[below] - heights[above]);
      return points.map((values) => values[below] + share * (values[above] - values[below]));
    };
    // Open lines are walked first, from their loose ends; what is left are loops.
    const entered = new Set(next.values());
    const starts = [...next.keys()].sort((a, b) => entered.has(a) - entered.has(b));
    const lines = [];
    for (let edge of starts) {
      if (!next.has(edge)) continue;
      const line = [];
      while (edge !== undefined) {
        line.push(crossing(edge));
        const following = next.get(edge);
        next.delete(edge);
        edge = following;
      }
      lines.push(line);
    }
    return lines;
  },

  dot: (a, b) => a[0] * b[0] + a[1] * b[1] + a[2] * b[2],
};
