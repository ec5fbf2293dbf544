format: 1
key: appeal
start: ask
steps:
  ask:
    form: [{name: level, type: integer}]
    next: [{to: higher, when: ask.level < 3}, {to: end, else: true}]
  higher: {workflow: appeal, with: {level: ask.level + 1}, next: end}
  end: {}
scenarios:
  - name: 22. A case waits for a child of its own workflow
    moves:
      - start: {level: 1}
      - expect: {parked: [higher]}
      - finish: higher
      - expect: {state: completed, answers: {higher.outcome: completed}}
