return fx.effect {
  require "lookup",
  tick = function(e, dt) e.state.clock = (e.state.clock or 0) + dt end,
}
