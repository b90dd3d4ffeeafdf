"""Reads the roofline on show as a person would: by the numbers on its axes."""
import itertools
import math

import numpy

MEASURE = r'''
const svg = document.querySelector("#roofline .chart");
const shown = selector => [...svg.querySelectorAll(selector)];
const onPage = (element, x, y) => {
  const point = new DOMPoint(x, y).matrixTransform(element.getScreenCTM());
  return [point.x + scrollX, point.y + scrollY];
};
const ends = path => [0, path.getTotalLength()].map(length => {
  const { x, y } = path.getPointAtLength(length);
  return onPage(path, x, y);
});
const corners = text => {
  const { x, y, width, height } = text.getBBox();
  return [[0, 0], [1, 0], [1, 1], [0, 1]].map(([i, j]) => onPage(text, x + i * width, y + j * height));
};

return {
  ticks: shown(".tick").map(tick => [Number(tick.textContent), ends(tick.querySelector("path"))]),
  dots: shown(".dot").map(dot => ({
    name: dot.ariaLabel.split("\n")[0],
    id: dot.parentNode.dataset.name,
    at: onPage(dot, 0, 0),
    width: dot.getBoundingClientRect().width,
    dashed: dot.firstElementChild.hasAttribute("stroke-dasharray"),
  })),
  roofs: shown(".roof").map(roof => ({
    name: roof.dataset.name,
    ends: ends(roof.querySelector("path")),
    dashed: roof.firstElementChild.hasAttribute("stroke-dasharray"),
  })),
  labels: shown(".label text").map(text => ({
    text: text.textContent,
    corners: corners(text),
    of: text.parentNode.dataset.name,
    leader: text.previousSibling && ends(text.previousSibling),
  })),
  arrows: shown(".arrow").map(ends),
};
'''


def scale(ticks):
    """From a pixel to a value, through the outermost two ticks of a logarithmic axis."""
    (low, start), (high, end) = min(ticks), max(ticks)
    return lambda pixel: low * (high / low) ** ((pixel - start) / (end - start))


def apart(first, second):
    """Whether a straight line separates two rectangles."""
    for corners in first, second:
        for side in corners[1] - corners[0], corners[3] - corners[0]:
            if max(first @ side) <= min(second @ side) or max(second @ side) <= min(first @ side):
                return True
    return False


class Picture:
    def __init__(self, driver):
        self.seen = driver.execute_script(MEASURE)
        ticks = self.seen["ticks"]
        self.x = scale([(value, a[0]) for value, (a, b) in ticks if math.isclose(a[0], b[0])])
        self.y = scale([(value, a[1]) for value, (a, b) in ticks if math.isclose(a[1], b[1])])
        self.dots = [(dot["name"], *self.values(dot["at"])) for dot in self.seen["dots"]]
        self.labels = [label["text"] for label in self.seen["labels"]]

    def values(self, pixel):
        return self.x(pixel[0]), self.y(pixel[1])

    def dot(self, name):
        (dot,) = [dot for dot in self.seen["dots"] if dot["name"] == name]
        return dot

    def roofs(self):
        """Each roof's name and rate: its height if it is flat, else its height at intensity 1."""
        rates = []
        for roof in self.seen["roofs"]:
            (x1, y1), (x2, y2) = map(self.values, roof["ends"])
            flat = math.isclose(y1, y2, rel_tol=1e-3)
            assert flat or math.isclose(y1 / x1, y2 / x2, rel_tol=2e-3)
            rates.append((roof["name"], y1 if flat else y1 / x1))
        return rates

    def ticks(self):
        """The numbers on the x axis, and those on the y axis."""
        return [[value for value, (a, b) in self.seen["ticks"] if math.isclose(a[i], b[i])]
                for i in (0, 1)]

    def strays(self):
        """The labels that a reader would take for another dot's: no line leads to their own."""
        def gap(label, dot):
            low, high = numpy.min(label["corners"], 0), numpy.max(label["corners"], 0)
            return math.dist(numpy.clip(dot["at"], low, high), dot["at"]) - dot["width"] / 2

        def owners(label):
            if label["leader"]:
                return [dot["id"] for dot in self.seen["dots"]
                        if math.dist(dot["at"], label["leader"][0]) < 0.5]
            least = min(gap(label, dot) for dot in self.seen["dots"])
            return [dot["id"] for dot in self.seen["dots"] if gap(label, dot) < least + 0.5]
        return [label["text"] for label in self.seen["labels"]
                if label["of"] and label["of"] not in owners(label)]

    def collisions(self):
        boxes = [(label["text"], numpy.array(label["corners"])) for label in self.seen["labels"]]
        return [(a, b) for (a, first), (b, second) in itertools.combinations(boxes, 2)
                if not apart(first, second)]
