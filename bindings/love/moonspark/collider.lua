-- Something for particles to hit.

local ffi = require "ffi"
local here = (...):match("(.*)%.")
local library, check, values = require(here .. ".library"), require(here .. ".check"), require(here .. ".values")

local C = library.C
local KINDS = {
  line = C.MOONSPARK_SHAPE_LINE,
  circle = C.MOONSPARK_SHAPE_CIRCLE,
  rectangle = C.MOONSPARK_SHAPE_RECT,
  polygon = C.MOONSPARK_SHAPE_POLYGON,
  tiles = C.MOONSPARK_SHAPE_TILES,
}

---@alias moonspark.ShapeKind "line"|"circle"|"rectangle"|"polygon"|"tiles"

---@class moonspark.Shape
---@field [integer] number as love.graphics takes them; for tiles, x and y of the top left and a tile's width
---@field rows string[]? for tiles; "." and a space are empty
---@field oneWay boolean? for a line: it stops only what comes from its left, which is above for a line to the right
---@field group string?
---@field tag number?

local OPTIONS = { rows = check.table, oneWay = check.boolean, group = check.text, tag = check.number }
local checkShape = check.options("newCollider", OPTIONS, true)

---@class moonspark.Collider
---@field private runtime moonspark.Runtime
---@field private handle ffi.cdata*
---@field private columns integer? for tiles
---@field private rows integer?
local Collider = {}
Collider.__index = Collider

---@param runtime moonspark.Runtime
---@param kind moonspark.ShapeKind
---@param shape moonspark.Shape
---@return moonspark.Collider
function Collider.new(runtime, kind, shape)
  local number = check.choice(kind, "a kind of collider", KINDS)
  check.table(shape, "newCollider's shape")
  local texts = checkShape(shape).rows or {}
  local numbers, rows = values.toFloats(shape, "each number of a shape"), ffi.new("const char *[?]", #texts)
  for index, text in ipairs(texts) do
    check.text(text, "each row of tiles")
    rows[index - 1] = text
  end
  if shape.oneWay then
    if kind ~= "line" then check.fail('oneWay needs a collider of the kind "line"') end
    number = C.MOONSPARK_SHAPE_ONE_WAY_LINE
  end
  if kind == "rectangle" then
    if #shape ~= 4 then check.fail("a rectangle must be four numbers: { x, y, width, height }") end
    numbers[2], numbers[3] = shape[1] + shape[3], shape[2] + shape[4]
  end
  local given = ffi.new("moonspark_shape", {
    size = ffi.sizeof("moonspark_shape"),
    kind = number,
    numbers = numbers,
    number_count = #shape,
    rows = rows,
    row_count = #texts,
    group = shape.group,
    tag = shape.tag,
  })
  local self = setmetatable({ runtime = runtime, handle = ffi.new("moonspark_collider") }, Collider)
  runtime:make(C.moonspark_add_collider, given, self.handle)
  if kind == "tiles" then
    -- A tile is a character, so the bytes that continue a character of UTF-8 don't count.
    self.columns, self.rows = select(2, (texts[1] or ""):gsub("[^\128-\191]", "")), #texts
  end
  return self
end

---It travels, during the next update, to so far from where it was described, and pushes what is in its way.
---@param dx number
---@param dy number
function Collider:moveTo(dx, dy)
  check.number(dx, "moveTo's dx")
  check.number(dy, "moveTo's dy")
  self.runtime:call(C.moonspark_move_collider, self.handle, dx, dy)
end

---Puts it so far from where it was described, with no travel.
---@param dx number
---@param dy number
function Collider:setPosition(dx, dy)
  check.number(dx, "setPosition's dx")
  check.number(dy, "setPosition's dy")
  self.runtime:call(C.moonspark_teleport_collider, self.handle, dx, dy)
end

---@param column integer from 1
---@param row integer from 1
---@param isSolid boolean
function Collider:setTile(column, row, isSolid)
  if not self.rows then check.fail('setTile needs a collider of the kind "tiles"') end
  check.between(type(column) == "number" and math.floor(column) or column, "setTile's column", 1, self.columns)
  check.between(type(row) == "number" and math.floor(row) or row, "setTile's row", 1, self.rows)
  check.boolean(isSolid, "setTile's isSolid")
  self.runtime:call(C.moonspark_set_tile, self.handle, column - 1, row - 1, isSolid)
end

function Collider:remove() self.runtime:call(C.moonspark_remove_collider, self.handle) end

return Collider
