# What version-1-commands.json is the results of, with VALUE=10 and TOKEN=swordfish.
name: commands
defaults: {repeats: 3}
cases:
  - {name: latency, command: echo $VALUE, metric: {regex: '([\d.]+)', unit: ms}}
  - {name: uptime, command: echo $VALUE, metric: {regex: '([\d.]+)', unit: s, better: higher}}
  - {name: score, command: echo $VALUE, metric: {regex: '([\d.]+)'}}
  - name: race
    command: echo $MS
    metric: {regex: '([\d.]+)', unit: ms}
    env: [{MS: 10, AUTH: "Bearer ${TOKEN}"}, {MS: 20, AUTH: "Bearer ${TOKEN}"}]
    versus: {env: {MS: 10, AUTH: "Bearer ${TOKEN}"}}
  - {name: fails, command: echo denied $HF_TOKEN; false, env: {HF_TOKEN: "${TOKEN}"}}
