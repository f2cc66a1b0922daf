-- A run's progress on the command line, since Neovim does not show it.

local M = {}

local is_shown = false

---@param step { kind: string, title?: string, message?: string }
function M.show(step)
  if vim.o.cmdheight == 0 or vim.fn.mode() ~= 'n' then
    return -- it would ask for Enter, or hide what is being typed
  end
  if step.kind ~= 'end' then
    local text = ('Ocelot: %s… %s'):format(step.title or 'Working', step.message or '')
    vim.api.nvim_echo({ { vim.fn.strcharpart(text:match('[^\n]*'), 0, vim.v.echospace) } }, false, {})
  elseif is_shown then
    vim.api.nvim_echo({ { '' } }, false, {})
  end
  is_shown = step.kind ~= 'end'
end

return M
