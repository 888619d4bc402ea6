version: "2"
run:
  timeout: 20m
  allow-parallel-runners: true
linters:
  enable: [bodyclose, depguard, errorlint, gocritic, misspell, nolintlint, revive, unconvert, unparam, usestdlibvars]
  settings:
    depguard:
      rules:
        domain:
          files: ["**/domain/**", "!$test"]
          deny:
            - {pkg: github.com/gin-gonic/gin, desc: the domain knows no framework}
            - {pkg: github.com/danielgtaylor/huma, desc: the domain knows no framework}
            - {pkg: gorm.io, desc: the domain knows no store}
            - {pkg: github.com/redis/go-redis, desc: the domain knows no store}
            - {pkg: github.com/hibiken/asynq, desc: the domain knows no queue}
            - {pkg: github.com/tombola-engine/tombola/infrastructure, desc: the domain declares ports}
            - {pkg: github.com/tombola-engine/tombola/trigger, desc: the domain is called}
            - {pkg: github.com/tombola-engine/tombola/app, desc: only app wires}
        infrastructure:
          files: ["**/infrastructure/**", "!$test"]
          deny:
            - {pkg: github.com/tombola-engine/tombola/trigger, desc: stores do not know the ways in}
            - {pkg: github.com/tombola-engine/tombola/app, desc: only app wires}
        trigger:
          files: ["**/trigger/**", "!$test"]
          deny:
            - {pkg: github.com/tombola-engine/tombola/infrastructure, desc: the ways in call the domain}
            - {pkg: github.com/tombola-engine/tombola/app, desc: only app wires}
  exclusions:
    presets: [std-error-handling]
formatters:
  enable: [gofmt]
