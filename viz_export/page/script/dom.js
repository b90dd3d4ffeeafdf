// Typed access to the document. The script's files are joined into one, in the Makefile's order.
"use strict";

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
 * @param {HTMLElement} element
 * @param {string} key
 */
function fact(element, key) {
  return Number(element.dataset[key]);
}

/**
 * Children that are strings become text, never markup.
 * @template {Element} T
 * @param {T} element
 * @param {Record<string, string | number | undefined>} attributes
 * @param {(Node | string)[]} children
 */
function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (value !== undefined) element.setAttribute(name, String(value));
  }
  element.append(...children);
  return element;
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, string | number | undefined>} attributes
 * @param {(Node | string)[]} children
 */
function html(tag, attributes, ...children) {
  return fill(document.createElement(tag), attributes, children);
}

/**
 * @param {string} tag
 * @param {Record<string, string | number | undefined>} attributes
 * @param {(Node | string)[]} children
 */
function svg(tag, attributes, ...children) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/**
 * Text that breaks between the words of a routine's name, if it has to break.
 * @param {string} text
 */
function breakable(text) {
  return (text.match(/[:_.]*[A-Z]*[^A-Z:_.]*[:_.]*/g) ?? []).flatMap(word => (word ? [word, html("wbr", {})] : []));
}

/**
 * @param {string} text
 * @param {() => void} act
 */
function link(text, act) {
  const button = html("button", { class: "go", type: "button" }, ...breakable(text));
  button.addEventListener("click", act);
  return button;
}

/**
 * The nearest element around an event's target that matches.
 * @param {Event} event
 * @param {string} selector
 */
function around({ target }, selector) {
  return target instanceof Element ? target.closest(selector) : null;
}

/** @type {Record<string, Point | undefined>} */
const ARROWS = {
  ArrowLeft: { x: -1, y: 0 },
  ArrowRight: { x: 1, y: 0 },
  ArrowUp: { x: 0, y: -1 },
  ArrowDown: { x: 0, y: 1 },
};
