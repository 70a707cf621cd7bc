# Both need the palettize command on the PATH. See docs/in-place.md.
- id: palettize
  name: palettize
  description: Shrink PNGs in place
  entry: palettize quantize --in-place
  args: [--]
  language: system
  types: [png]
  exclude: (^|/)node_modules/
  require_serial: true
- id: palettize-check
  name: palettize --check
  description: Fail if a PNG could be shrunk
  entry: palettize quantize --in-place --check --quiet
  args: [--]
  language: system
  types: [png]
  exclude: (^|/)node_modules/
  require_serial: true
