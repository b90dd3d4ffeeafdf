// Typed access to the document. The script's files are joined into one, in the Makefile's order.
"use strict";

/** @typedef {HTMLElement | SVGElement} Tagged */
/** @typedef {{x: number, y: number}} Point */

/**
 * @template {Element} T
 * @param {ParentNode} root
 * @param {string} selector
 * @param {new () => T} kind
 * @returns {T[]}
 */
function all(root, selector, kind) {
  return Array.from(root.querySelectorAll(selector)).flatMap(e => (e instanceof kind ? [e] : []));
}

/**
 * @template {Element} T
 * @param {ParentNode} root
 * @param {string} selector
 * @param {new () => T} kind
 * @returns {T}
 */
function one(root, selector, kind) {
  const element = root.querySelector(selector);
  if (element instanceof kind) return element;
  throw new Error(`the page has no ${selector}`);
}

/**
 * A number that the element carries; NaN if it has none.
 * @param {Tagged} element
 * @param {string} key
 */
function fact(element, key) {
  return Number(element.dataset[key]);
}

/**
 * @param {SVGElement} shape
 * @param {boolean} shown
 */
function showShape(shape, shown) {
  if (shown) shape.removeAttribute("display");
  else shape.setAttribute("display", "none");
}

/** @param {Element} shape */
function isShown(shape) {
  return !shape.closest("[display=none]");
}
