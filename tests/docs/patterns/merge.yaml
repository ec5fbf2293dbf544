format: 1
key: merge
start: ask
steps:
  ask: {next: [a, b]}
  a: {outcomes: [done], next: file}
  b: {outcomes: [done], next: file}
  file: {join: none, set: {filed: true}}
scenarios:
  - name: 8, 11. The step runs for each branch, and the case ends with the last
    moves:
      - start: {}
      - answer: a
      - expect: {state: running, visits: {file: 1}}
      - answer: b
      - expect: {state: completed, visits: {file: 2}}
