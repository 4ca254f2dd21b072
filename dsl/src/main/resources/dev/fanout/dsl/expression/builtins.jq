# jq 1.7's builtins that can be defined in jq. A definition can call only those above it, and those in Java.
# Names that start with _ are helpers.

def error(message): message | error;
def map(f): [.[] | f];
def map_values(f): .[] |= f;

# Types

def values: select(. != null);
def nulls: select(. == null);
def booleans: select(type == "boolean");
def numbers: select(type == "number");
def strings: select(type == "string");
def arrays: select(type == "array");
def objects: select(type == "object");
def iterables: arrays, objects;
def scalars: select(type != "array" and type != "object");

# Numbers

def abs: if . < 0 then -. else . end;
def length: if type == "number" then abs else _length end;
def fabs: if type == "number" then abs else floor end;
def isinfinite: . == infinite or . == -infinite;
def isfinite: type == "number" and (isinfinite | not);
def isnormal: isfinite and (isnan | not) and abs >= 2.2250738585072014e-308;
def finites: select(isfinite);
def normals: select(isnormal);
def nearbyint: rint;
def exp2: pow(2; .);
def exp10: pow(10; .);
def pow10: exp10;
def asinh: copysign(fabs | . + . * . / (1 + hypot(1; .)) | log1p; .);
def acosh: . + (. * . - 1 | sqrt) | log;
def atanh: (log1p - (-. | log1p)) / 2;
def significand: if . == 0 then 0 else ldexp(.; -logb) end;
def frexp: if . == 0 then [0, 0] else [significand / 2, logb + 1] end;
def modf: [fmod(.; 1), trunc];
def drem(x; y): remainder(x; y);
def nexttoward(x; y): nextafter(x; y);
def scalb(x; exponent): ldexp(x; exponent);
def scalbln(x; exponent): ldexp(x; exponent);
# Rejects an argument that is not a number.
def _pair($x; $y): [$x, $y] | (.[] | floor | empty), .;
def fmax($x; $y): _pair($x; $y) | if $x < $y then $y else $x end;
def fmin($x; $y): _pair($x; $y) | if ($x | isnan) or ($y < $x and ($y | isnan | not)) then $y else $x end;
def fdim($x; $y): _pair($x; $y) | if $x > $y then $x - $y else 0 end;

# Generators

def range($from; $to; $step): _range($from; $to; $step);
def range($from; $to): _range($from; $to; 1);
def range($to): _range(0; $to; 1);
def recurse(f; condition): recurse(f | select(condition));
def recurse: ..;
def recurse_down: ..;
def while(condition; update): select(condition) | recurse(update; condition);
def until(condition; update): recurse(if condition then empty else update end) | select(condition);
def repeat(f): (null | recurse(.)) as $_ | f;
def first(f): _limit(1; f);
def last(f): reduce f as $value (null; $value);
def isempty(f): first((f | false), true);
def limit($count; f): if $count > 0 then _limit($count; f) elif $count == 0 then empty else f end;
def nth($index; f):
  if $index < 0 then error("nth doesn't support negative indices")
  else first(foreach f as $value (0; . + 1; select(. > $index) | $value)) end;
def first: .[0];
def last: .[-1];
def nth($index): .[$index];
def any(f; condition): isempty(f | select(condition)) | not;
def all(f; condition): isempty(f | select(condition | not));
def any(condition): any(.[]; condition);
def all(condition): all(.[]; condition);
def any: any(.);
def all: all(.);

# Arrays

def sort_by(f): [group_by(f)[][]];
def sort: sort_by(.);
def unique_by(f): [group_by(f)[][0]];
def unique: unique_by(.);
def min_by(f): group_by(f)[0][0];
def max_by(f): group_by(f)[-1][-1];
def min: min_by(.);
def max: max_by(.);
def reverse:
  if type == "string" then explode | reverse | implode
  else [.[range(length - 1; -1; -1)]] end;
def _elements($depth): .[] | if type == "array" and $depth != 0 then _elements($depth - 1) else . end;
def flatten($depth): if $depth < 0 then error("flatten depth must not be negative") else [_elements($depth)] end;
def flatten: [_elements(-1)];
def transpose: [range(map(length) | max // 0) as $column | map(.[$column])];
def combinations: if length == 0 then [] else .[0][] as $head | [$head] + (.[1:] | combinations) end;
def combinations($count): [range($count) as $_ | .] | combinations;
def bsearch($target):
  . as $items
  | [0, length]
  | until(.[0] >= .[1] or $items[(.[0] + .[1] - 1) / 2] == $target;
      ((.[0] + .[1] - 1) / 2 | floor) as $middle
      | if $items[$middle] < $target then [$middle + 1, .[1]] else [.[0], $middle] end)
  | if .[0] < .[1] then (.[0] + .[1] - 1) / 2 | floor else -1 - .[0] end;
def indices($part):
  if type == "string" and ($part | type) == "string" then explode[$part | explode]
  elif type == "array" and ($part | type) != "array" then .[[$part]]
  else .[$part] end;
def index($part): indices($part)[0];
def rindex($part): indices($part)[-1:][0];
def inside(whole): . as $part | whole | contains($part);
def in(container): . as $key | container | has($key);

# Objects and paths

def keys: keys_unsorted | sort;
def from_entries: 
  def member($name): if has($name) then .[$name] else null end;
  map({(member("key") // member("Key") // member("name") // member("Name")):
       (if has("value") then .value else member("Value") end)})
  | add // {};
def with_entries(f): to_entries | map(f) | from_entries;
def del(f): delpaths([path(f)]);
def paths: path(..) | select(. != []);
def paths(condition): path(.[]? | .. | select(condition));
def leaf_paths: paths(scalars);
def pick(f): . as $source | reduce path(f) as $path (null; setpath($path; $source | getpath($path)));
def walk(f): if type == "array" then map(walk(f)) elif type == "object" then map_values(walk(f)) end | f;

# Streaming

def tostream:
  def events($path):
    if (iterables | length > 0) // false
    then (keys_unsorted[] as $key | .[$key] | events($path + [$key])), [$path + keys_unsorted[-1:]]
    else [$path, .] end;
  events([]);
def fromstream(events):
  foreach events as $event ({};
    ($event | length == 2) as $is_leaf
    | (if .is_complete then null else .value end) as $value
    | {value: (if $is_leaf then $value | setpath($event[0]; $event[1]) else $value end),
       is_complete: (($event[0] | length) == (if $is_leaf then 0 else 1 end))};
    select(.is_complete).value);
def truncate_stream(events): . as $depth | null | events | select(.[0] | length > $depth) | .[0] |= .[$depth:];

# SQL-style operators

def INDEX(rows; key): [rows | {(key | tostring): .}] | add // {};
def INDEX(key): INDEX(.[]; key);
def JOIN($index; rows; key; combine): rows | [., $index[key]] | combine;
def JOIN($index; rows; key): JOIN($index; rows; key; .);
def JOIN($index; key): [JOIN($index; .[]; key)];
def IN(candidates): any(candidates == .; .);
def IN(source; candidates): any(source == candidates; .);

# Strings

def join($separator):
  [.[] | $separator, if type == "number" or type == "boolean" then tojson else "" + . end][1:] | "" + add;
def format($name):
  if $name == "text" then @text elif $name == "json" then @json elif $name == "html" then @html
  elif $name == "uri" then @uri elif $name == "csv" then @csv elif $name == "tsv" then @tsv
  elif $name == "sh" then @sh elif $name == "base64" then @base64 elif $name == "base64d" then @base64d
  else error("\($name) is not a valid format") end;

# Regular expressions

def match(regex; flags): _matches(regex; flags)[];
def match($regex): if $regex | type == "array" then match($regex[0]; $regex[1]) else match($regex; null) end;
def test(regex; flags): _matches(regex; flags) != [];
def test($regex): if $regex | type == "array" then test($regex[0]; $regex[1]) else test($regex; null) end;
def _named_groups: [.captures[] | select(.name) | {(.name): .string}] | add // {};
def capture(regex; flags): match(regex; flags) | _named_groups;
def capture($regex): match($regex) | _named_groups;
def scan($regex; $flags): match($regex; "g" + $flags) | if .captures == [] then .string else [.captures[].string] end;
def scan($regex): scan($regex; null);
def split($regex; flags): _between(_matches($regex; "g" + flags));
def splits($regex; flags): split($regex; flags)[];
def splits($regex): splits($regex; null);
# Gives one result for each value of the replacement.
def sub($regex; replacement; $flags):
  _matches($regex; $flags) as $matches
  | _between($matches) as $parts
  | ($matches | map([_named_groups | replacement])) as $values
  | (range($values | map(length) | max // 0) as $choice
     | [(range($values | length) as $i | select($values[$i] | has($choice)) | $parts[$i] + $values[$i][$choice]),
        $parts[-1]]
     | add)
    // .;
def sub($regex; replacement): sub($regex; replacement; null);
def gsub($regex; replacement; flags): sub($regex; replacement; flags + "g");
def gsub($regex; replacement): sub($regex; replacement; "g");

# Times

def todate: strftime("%Y-%m-%dT%H:%M:%SZ");
def todateiso8601: todate;
def fromdate: strptime("%Y-%m-%dT%H:%M:%SZ") | mktime;
def fromdateiso8601: fromdate;

# At the end of a placeholder in a path, it keeps the value's slashes.
def raw: .;
