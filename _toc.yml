format: jb-book
root: book/index
parts:
  - caption: Try it
    chapters:
      - file: book/demos/digit
      - file: book/demos/sentence
  - caption: Introduction
    numbered: 2
    chapters:
      - file: book/01-robustness/index
        sections:
          - file: book/01-robustness/break-a-classifier
          - file: book/01-robustness/robust-statistics
  - caption: "Part I: Rankings"
    numbered: 2
    chapters:
      - file: book/02-rankings/index
        sections:
          - file: book/02-rankings/rankings-and-distances
          - file: book/02-rankings/consensus
          - file: book/02-rankings/real-elections
      - file: book/03-depth/index
        sections:
          - file: book/03-depth/depth
          - file: book/03-depth/depth-regions
          - file: book/03-depth/trimming
          - file: book/03-depth/breaking-borda
          - file: book/03-depth/seeing-and-testing
          - file: book/03-depth/students
      - file: book/04-breakdown/index
        sections:
          - file: book/04-breakdown/breakdown-function
          - file: book/04-breakdown/buckets
          - file: book/04-breakdown/any-rule
          - file: book/04-breakdown/merging
          - file: book/04-breakdown/at-scale
      - file: book/05-audit/index
        sections:
          - file: book/05-audit/minneapolis
          - file: book/05-audit/leaderboards
          - file: book/05-audit/arenas
          - file: book/05-audit/audit-an-election
  - caption: "Part II: Networks"
    numbered: 2
    chapters:
      - file: book/06-attacks/index
        sections:
          - file: book/06-attacks/white-box
          - file: book/06-attacks/black-box
          - file: book/06-attacks/defences
          - file: book/06-attacks/training
          - file: book/06-attacks/fast-training
          - file: book/06-attacks/evaluating
          - file: book/06-attacks/real-models
          - file: book/06-attacks/why
      - file: book/07-topology/index
        sections:
          - file: book/07-topology/persistence
          - file: book/07-topology/induced-graphs
          - file: book/07-topology/first-evidence
          - file: book/07-topology/detector
          - file: book/07-topology/rivals
          - file: book/07-topology/comparison
          - file: book/07-topology/supervised
          - file: book/07-topology/how-far
          - file: book/07-topology/which-edges
          - file: book/07-topology/attacks-or-noise
          - file: book/07-topology/adaptive
          - file: book/07-topology/pretrained
          - file: book/07-topology/pruning
      - file: book/08-subspaces/index
        sections:
          - file: book/08-subspaces/fooling-rate
          - file: book/08-subspaces/viability
          - file: book/08-subspaces/bounds
          - file: book/08-subspaces/almost-affine
          - file: book/08-subspaces/wide-networks
          - file: book/08-subspaces/networks
          - file: book/08-subspaces/one-direction
      - file: book/09-two-halves/two-halves
      - file: book/10-conclusion/index
  - caption: "Part III: Certificates"
    numbered: 2
    chapters:
      - file: book/11-verified-text/index
        sections:
          - file: book/11-verified-text/intervals
          - file: book/11-verified-text/typos
          - file: book/11-verified-text/training
          - file: book/11-verified-text/worst-case
          - file: book/11-verified-text/adversarial
          - file: book/11-verified-text/words-and-news
          - file: book/11-verified-text/transformer
          - file: book/11-verified-text/prompts
      - file: book/12-certificates/index
        sections:
          - file: book/12-certificates/linear-bounds
          - file: book/12-certificates/exact
          - file: book/12-certificates/smoothing
  - caption: Closing
    chapters:
      - file: book/closing/summary
      - file: book/closing/projects
  - caption: Reference
    chapters:
      - file: book/scorecard
      - file: book/sections
      - file: book/glossary
      - file: book/bibliography
  - caption: Guide
    chapters:
      - file: book/guide/running
      - file: book/guide/ranking-files
      - file: book/guide/your-network
      - file: book/guide/teaching
      - file: book/guide/syllabus
      - file: book/guide/grading
        sections:
          - file: book/guide/contest
  - caption: Look it up
    chapters:
      - file: book/guide/installing
      - file: book/guide/data
      - file: book/guide/ballot-rules
      - file: book/guide/model-checks
      - file: book/guide/benchmarks
      - file: book/guide/formats
      - file: book/guide/api
        sections:
          - file: book/reference/rankings
          - file: book/reference/attacks
          - file: book/reference/topology
          - file: book/reference/detection
          - file: book/reference/subspaces
          - file: book/reference/intervals
          - file: book/reference/certificates
          - file: book/reference/text
          - file: book/reference/models
          - file: book/reference/datasets
          - file: book/reference/page
  - caption: Change the book
    chapters:
      - file: book/guide/writing
        sections:
          - file: book/guide/template
      - file: book/guide/testing
      - file: book/guide/rebuilding
      - file: book/guide/architecture
