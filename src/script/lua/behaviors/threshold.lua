-- Makes the picture opaque where its alpha is above a level, and clear elsewhere. The edge is smoothed over one pixel.
return fx.behavior {
  name = "threshold",
  params = { level = { default = 0.5, min = 0, max = 1 } },
  pixel = function(s, p, e, b)
    local red, green, blue, alpha = s:below()
    -- The lesser change to either side, so that a step in the picture doesn't widen the edge beside it.
    local function slope(du, dv)
      local _, _, _, before = s:below(s.u - du, s.v - dv)
      local _, _, _, after = s:below(s.u + du, s.v + dv)
      return math.min(math.abs(alpha - before), math.abs(after - alpha))
    end
    local width = if s.cell > 0 then 0 else fx.length(slope(s.du, 0), slope(0, s.dv))
    local cover = math.clamp((alpha - b.level) / math.max(width, 1e-6) + 0.5, 0, 1)
    return red, green, blue, if alpha > 0 then cover else 0
  end,
}
