const semver = require('semver');

return [
  semver.valid('1.2.3'),
  semver.satisfies('1.2.3', '1.x || >=2.5.0'),
  semver.inc('1.2.3', 'minor'),
  semver.coerce('v2').version,
];
