-- What scripts do: strings and patterns, tables and sorting, objects, closures, coroutines and
-- garbage. The argument is the number of rounds. Nothing printed depends on the order of `pairs`.

math.randomseed(20240229)
local random = math.random

local function word()
    local letters = {}
    for i = 1, random(2, 4) do
        letters[i] = ("bdklmnrst"):sub(random(9)):sub(1, 1) .. string.char(96 + random(5))
    end
    return table.concat(letters)
end

local function concordance()
    local vocabulary, text, seen, ranked = {}, {}, {}, {}
    for i = 1, 200 do vocabulary[i] = word() end
    for i = 1, 1500 do text[i] = vocabulary[random(random(#vocabulary))] end
    text = table.concat(text, " "):gsub("(%a+) (%a+)a ", "%2, %1. ")
    for each in text:gmatch("%a+") do seen[each] = (seen[each] or 0) + 1 end
    for each in pairs(seen) do ranked[#ranked + 1] = each end
    table.sort(ranked, function(a, b) return seen[a] > seen[b] or seen[a] == seen[b] and a < b end)
    return seen[ranked[1]] + #ranked
end

local Heap = {}
Heap.__index = Heap

function Heap:push(item)
    local at = #self + 1
    while at > 1 and self[at // 2].cost > item.cost do
        self[at], at = self[at // 2], at // 2
    end
    self[at] = item
end

function Heap:pop()
    local top, last, at = self[1], table.remove(self), 1
    while 2 * at <= #self do
        local child = 2 * at
        if child < #self and self[child + 1].cost < self[child].cost then child = child + 1 end
        if self[child].cost >= last.cost then break end
        self[at], at = self[child], child
    end
    if #self > 0 then self[at] = last end
    return top
end

local function shortest_paths()
    local size, roads, best, sum = 400, {}, {}, 0
    for town = 1, size do
        roads[town] = {}
        for i = 1, 4 do roads[town][i] = { to = random(size), length = random(99) } end
    end
    local heap = setmetatable({ { town = 1, cost = 0 } }, Heap)
    while #heap > 0 do
        local here = heap:pop()
        if not best[here.town] then
            best[here.town], sum = here.cost, sum + here.cost
            for _, road in ipairs(roads[here.town]) do
                heap:push({ town = road.to, cost = here.cost + road.length })
            end
        end
    end
    return sum
end

local function grow(depth)
    if depth == 0 then return random(2) == 1 and random(1000) or word() end
    local node = {}
    for i = 1, random(2, 4) do node[i] = grow(depth - 1) end
    return node
end

local function serialize(value)
    if type(value) ~= "table" then return string.format("%q", value) end
    local parts = {}
    for i, child in ipairs(value) do parts[i] = serialize(child) end
    return "{" .. table.concat(parts, ",") .. "}"
end

local function leaves(node)
    if type(node) ~= "table" then return coroutine.yield(node) end
    for _, child in ipairs(node) do leaves(child) end
end

local function round_trip()
    local copy, sum = load("return " .. serialize(grow(5)))(), 0
    for leaf in coroutine.wrap(function() leaves(copy) end) do
        local ok, twice = pcall(function() return leaf * 2 end)
        sum = sum + (ok and math.tointeger(twice) or #leaf)
    end
    return sum
end

local function edit_distance()
    local a, b, row = word():rep(8), word():rep(8), {}
    for j = 0, #b do row[j] = j end
    for i = 1, #a do
        local diagonal = row[0]
        row[0] = i
        for j = 1, #b do
            local change = diagonal + (a:byte(i) == b:byte(j) and 0 or 1)
            diagonal, row[j] = row[j], math.min(row[j] + 1, row[j - 1] + 1, change)
        end
    end
    return row[#b]
end

local function queens(size, columns, left, right)
    local all, ways = (1 << size) - 1, 0
    if columns == all then return 1 end
    local free = all & ~(columns | left | right)
    while free ~= 0 do
        local bit = free & -free
        free = free ~ bit
        ways = ways + queens(size, columns | bit, (left | bit) << 1, (right | bit) >> 1)
    end
    return ways
end

for round = 1, tonumber(arg[1]) do
    print(round, concordance(), shortest_paths(), round_trip(), edit_distance(),
          queens(random(6, 8), 0, 0, 0))
end
