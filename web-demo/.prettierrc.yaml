printWidth: 110
singleQuote: true
overrides:
  # The page shows these in a narrow column.
  - files:
      - src/clusters/rounds.js
      - src/graph/spread.js
      - src/places/{dbscan,nearby}.js
      - src/search/search.js
      - src/speed/{plain,segdist}/*.js
      - src/table/group-by.js
    options:
      printWidth: 64
