// A second head for each arrow, at its source, for when the gradient flows back along it.

const LENGTH = 10;
const WIDTH = 9;
const OVERHANG = 2; // the point covers the end of the thick line

/** @param {SVGGElement} edge */
export function addTail(edge) {
  const line = edge.querySelector(".line");
  if (!(line instanceof SVGGeometryElement) || edge.querySelector(".tail")) return;
  const [start, inward] = [line.getPointAtLength(0), line.getPointAtLength(LENGTH)];
  const degrees = (Math.atan2(inward.y - start.y, inward.x - start.x) * 180) / Math.PI;
  const base = LENGTH - OVERHANG;
  const tail = document.createElementNS("http://www.w3.org/2000/svg", "polygon");
  tail.setAttribute("class", "tail");
  tail.setAttribute("points", `${-OVERHANG},0 ${base},${WIDTH / 2} ${base},${-WIDTH / 2}`);
  tail.setAttribute("transform", `translate(${start.x} ${start.y}) rotate(${degrees})`);
  line.after(tail);
}
