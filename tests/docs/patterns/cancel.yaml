format: 1
key: cancel
start: ask
steps:
  ask: {next: [control, a, b, many]}
  control:
    outcomes: [task, region, all]
    next:
      - {to: end, when: control.outcome == "task", withdraw: [a]}
      - {to: end, when: control.outcome == "region", withdraw: [a, many]}
      - {to: end, else: true, withdraw: true}
  a: {outcomes: [done]}
  b: {outcomes: [done]}
  many: {for_each: [x, y], outcomes: [done]}
  end: {}
scenarios:
  - name: 19. One task
    moves:
      - start: {}
      - {answer: control, outcome: task}
      - expect: {parked: [b, many, many]}
  - name: 25, 26. A region, with every instance in it
    moves:
      - start: {}
      - {answer: control, outcome: region}
      - expect: {parked: [b]}
  - name: 20. The whole case
    moves:
      - start: {}
      - cancel: true
      - expect: {state: cancelled, parked: []}
  - name: 43. An end that completes the case, whatever is left
    moves:
      - start: {}
      - {answer: control, outcome: all}
      - expect: {state: completed, withdrawn: [a, b, many, many]}
