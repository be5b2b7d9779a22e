-- Something for particles to hit.

local ffi = require "ffi"
local library = require((...):match("(.*)%.") .. ".library")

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
---@field group string?
---@field tag number?

---@class moonspark.Collider
---@field private runtime moonspark.Runtime
---@field private handle ffi.cdata*
local Collider = {}
Collider.__index = Collider

---@param runtime moonspark.Runtime
---@param kind moonspark.ShapeKind
---@param shape moonspark.Shape
---@return moonspark.Collider
function Collider.new(runtime, kind, shape)
  if not KINDS[kind] then error(("'%s' is not line, circle, rectangle, polygon or tiles"):format(tostring(kind)), 0) end
  local texts = shape.rows or {}
  local numbers, rows = ffi.new("float[?]", #shape, shape), ffi.new("const char *[?]", #texts, texts)
  if kind == "rectangle" and #shape == 4 then
    numbers[2], numbers[3] = shape[1] + shape[3], shape[2] + shape[4]
  end
  local given = ffi.new("moonspark_shape", {
    size = ffi.sizeof("moonspark_shape"),
    kind = KINDS[kind],
    numbers = numbers,
    number_count = #shape,
    rows = rows,
    row_count = #texts,
    group = shape.group,
    tag = shape.tag,
  })
  local handle = library.get("moonspark_collider", "add_collider", runtime.handle, given)
  return setmetatable({ runtime = runtime, handle = handle }, Collider)
end

---It travels, during the next update, to so far from where it was described, and pushes what is in its way.
---@param dx number
---@param dy number
function Collider:moveTo(dx, dy) self.runtime:change("move_collider", self.handle, dx, dy) end

---The same, at once.
---@param dx number
---@param dy number
function Collider:setPosition(dx, dy) self.runtime:change("teleport_collider", self.handle, dx, dy) end

---@param column integer from 1
---@param row integer from 1
---@param isSolid boolean
function Collider:setTile(column, row, isSolid)
  self.runtime:change("set_tile", self.handle, column - 1, row - 1, isSolid)
end

function Collider:remove() self.runtime:change("remove_collider", self.handle) end

return Collider
