-- Keeps an attribute at a value, or at a share of the way from there to high. A relative high is added to the value.
local function follow_timeline(p, b)
  p[b.attribute] = b.value + (if b.relative then b.high else b.high - b.value) * b.share
  if b.also then p[b.also] = p[b.attribute] end
end

local timeline = fx.behavior {
  name = "timeline",
  params = { attribute = "size", also = { kind = "string" }, value = 0, high = 0, share = 0, relative = false },
  spawn = function(p, e, b) follow_timeline(p, b) end,
  update = function(p, dt, e, b) follow_timeline(p, b) end,
}
