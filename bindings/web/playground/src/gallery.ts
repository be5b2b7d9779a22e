// The thumbnails of the gallery's effects and of the user's own.

import { byId, element } from "./dom.ts";
import type { Summary } from "./work.ts";

// The native tests hold these pictures to the gallery: there is one for each effect, and it shows that effect.
const PICTURES = import.meta.glob<string>("../../../../tests/snapshots/*.png", { eager: true, import: "default" });
/** The effect that a first visit opens on. */
export const FIRST = "campfire";

/** The address of each effect's picture, by the effect's name. */
export const GALLERY = new Map(
  Object.entries(PICTURES)
    .map(([path, picture]) => [path.replace(/^.*\/|\.png$/g, ""), picture] as const)
    .sort(([a], [b]) => Number(b === FIRST) - Number(a === FIRST)),
);

function tile(href: string, name: string, picture?: string): HTMLElement {
  const image = picture ? element("img", { loading: "lazy", alt: "", draggable: false, src: picture }) : "";
  return element("li", {}, element("a", { href, title: name, draggable: false }, image, element("span", {}, name)));
}

function listIn(id: string): HTMLElement {
  return byId(id).lastElementChild as HTMLElement;
}

export function showGallery(): void {
  const tiles = [...GALLERY].map(([name, picture]) => tile(`#gallery=${name}`, name.replaceAll("_", " "), picture));
  listIn("built-in").replaceChildren(...tiles);
  // A mouse's wheel has one axis, and the strip scrolls along the other.
  byId("gallery").addEventListener("wheel", (event) => (byId("gallery").scrollLeft += event.deltaY), { passive: true });
}

/** The tiles of the user's works, by all that each shows. A tile is kept while that stays the same. */
let ownTiles = new Map<string, HTMLElement>();

export function showOwn(works: Summary[], onDelete: (work: Summary) => void): void {
  const tiles = new Map<string, HTMLElement>();
  for (const work of works) {
    const key = JSON.stringify([work.id, work.name, work.thumbnail?.length]);
    tiles.set(key, ownTiles.get(key) ?? ownTile(work, onDelete));
  }
  if ([...tiles.keys()].join() === [...ownTiles.keys()].join()) return;
  for (const [key, old] of ownTiles) if (!tiles.has(key)) URL.revokeObjectURL(old.querySelector("img")?.src ?? "");
  ownTiles = tiles;
  byId("own").hidden = works.length === 0;
  listIn("own").replaceChildren(...tiles.values());
}

function ownTile(work: Summary, onDelete: (work: Summary) => void): HTMLElement {
  const picture = work.thumbnail && URL.createObjectURL(new Blob([work.thumbnail], { type: "image/png" }));
  const made = tile(`#work=${work.id}`, work.name, picture);
  const label = `Delete ${work.name}`;
  made.append(
    element("button", { className: "icon", ariaLabel: label, title: label, onclick: () => onDelete(work) }, "×"),
  );
  return made;
}

/** Marks the tile that leads to this fragment. */
export function markOpen(fragment: string): void {
  for (const link of byId("gallery").querySelectorAll("a")) {
    const [wasOpen, isOpen] = [link.ariaCurrent === "true", link.hash === fragment];
    link.ariaCurrent = isOpen ? "true" : null;
    if (isOpen && !wasOpen) link.scrollIntoView({ block: "nearest", inline: "nearest" });
  }
}
