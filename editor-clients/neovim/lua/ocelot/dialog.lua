-- The range dialog: a buffer that is edited like any other, and that the server checks at each change.

local form = require('ocelot.form')
local server = require('ocelot.server')
local window = require('ocelot.window')

local M = {}

local PAUSE = 200 -- milliseconds without a key before checking, so that a half-typed range is not marked

---@class ocelot.Dialog
---@field target ocelot.Scope
---@field buffer integer
---@field first string[] The text that it opened with.
---@field remembered table<string, boolean> The paths in that text.
---@field signature string
---@field notes ocelot.Note[]
---@field switches table<string, boolean>
---@field failure? string
---@field window? integer
local Dialog = {}
Dialog.__index = Dialog

--- A dialog that is closed with changes stays here, so that what was typed is back when it next opens.
---@type table<string, ocelot.Dialog>
local dialogs = {}

local function key_of(target)
  return target['function'] .. ' ' .. vim.uri_to_fname(target.uri)
end

function Dialog:lines()
  return vim.api.nvim_buf_get_lines(self.buffer, 0, -1, false)
end

function Dialog:tick()
  return vim.api.nvim_buf_is_loaded(self.buffer) and vim.b[self.buffer].changedtick
end

function Dialog:is_shown()
  return self.window ~= nil and vim.api.nvim_win_is_valid(self.window)
end

function Dialog:draw()
  if self:is_shown() then
    window.draw(self.window, self --[[@as table]])
  end
end

--- Ask the server about the text. An answer about an older text is dropped.
---@param next? fun()
function Dialog:check(next)
  local tick, lines = self:tick(), self:lines()
  local function answered(description)
    if self:tick() == tick then
      self.signature, self.notes = description.signature, form.notes(lines, description, self.remembered)
      self.failure = nil
      self:draw()
      return next and next()
    end
  end
  server.execute(
    'ocelot.describeInputs',
    vim.tbl_extend('force', self.target, form.limits(lines)),
    answered,
    function(err)
      self.failure = err.message
      self:draw()
    end
  )
end

function Dialog:changed()
  local tick = self:tick()
  for row, line in ipairs(self:lines()) do
    local entry, note = form.parse(line), self.notes[row]
    if note and note.hint and entry and entry.text ~= '' then
      note.hint = nil -- at once, as a placeholder goes
      self:draw()
    end
  end
  vim.defer_fn(function()
    return self:tick() == tick and self:check()
  end, PAUSE)
end

--- Put the cursor at the end of a line's value.
function Dialog:go_to(row)
  vim.api.nvim_win_set_cursor(self.window, { row, #self:lines()[row] })
end

--- Go to the next or the previous field. Past the last precondition there is always an empty one.
function Dialog:step(by)
  local lines, row = self:lines(), vim.fn.line('.') + by
  local last = form.parse(lines[#lines])
  if row > #lines and not (last and not last.path and last.text == '') then
    vim.api.nvim_buf_set_lines(self.buffer, -1, -1, false, { 'assume: ' })
    self:go_to(row)
  else
    self:go_to((row - 1) % #lines + 1)
  end
end

function Dialog:suggest()
  local entry, note = form.parse(vim.fn.getline('.')), self.notes[vim.fn.line('.')]
  if entry and note and note.input then
    self:go_to(vim.fn.line('.'))
    vim.fn.complete(entry.column + 1, note.input.suggestions)
  end
end

--- A stale line is left out, which keeps it in the ranges file. A deleted line is sent as empty, which removes it.
function Dialog:request()
  local lines = self:lines()
  local limits = form.limits(lines)
  for path in pairs(self.remembered) do
    limits.ranges[path] = limits.ranges[path] or ''
  end
  for row, note in ipairs(self.notes) do
    if note.stale then
      limits.ranges[form.parse(lines[row]).path] = nil
    end
  end
  return vim.tbl_extend('force', self.target, limits, self.switches)
end

function Dialog:submit()
  self:check(function()
    if not self:is_shown() then
      return
    end
    for row, note in ipairs(self.notes) do
      if note.error then
        return self:go_to(row)
      end
    end
    local request, tick = self:request(), self:tick()
    self:close()
    server.execute('ocelot.generate', request, function()
      if request.remember and self:tick() == tick and not self:is_shown() then
        self:discard()
      end
    end)
  end)
end

function Dialog:close()
  if self:is_shown() then
    if vim.api.nvim_get_current_win() == self.window then
      vim.cmd.stopinsert()
    end
    vim.api.nvim_win_close(self.window, true)
  end
end

function Dialog:discard()
  if vim.api.nvim_buf_is_valid(self.buffer) then
    vim.api.nvim_buf_delete(self.buffer, { force = true })
  end
end

function Dialog:show()
  if self:is_shown() then
    return vim.api.nvim_set_current_win(self.window)
  end
  self.window = window.open(self.buffer, self.target['function'])
  self:go_to(1)
  self:draw()
end

function Dialog:bind_keys()
  local function map(modes, keys, description, action, ...)
    local arguments = { ... }
    vim.keymap.set(modes, keys, function()
      action(self, unpack(arguments))
    end, { buffer = self.buffer, nowait = true, desc = description })
  end
  --- In Insert mode, a key belongs to the list of suggestions while that is open.
  local function map_unless_listing(keys, description, in_list, action, ...)
    local plug = ('<Plug>(ocelot %s)'):format(description)
    map('n', keys, description, action, ...)
    map('i', plug, description, action, ...)
    vim.keymap.set('i', keys, function()
      return vim.fn.pumvisible() == 1 and in_list or plug
    end, { buffer = self.buffer, expr = true, desc = description })
  end
  local function toggle(_, name)
    self.switches[name] = not self.switches[name]
    self:draw()
  end

  map_unless_listing('<CR>', 'Generate', '<C-y>', self.submit)
  map_unless_listing('<Tab>', 'Next field', '<C-n>', self.step, 1)
  map_unless_listing('<S-Tab>', 'Previous field', '<C-p>', self.step, -1)
  map('i', '<C-Space>', 'Suggest values', self.suggest)
  map('i', '<C-x><C-o>', 'Suggest values', self.suggest)
  vim.keymap.set('n', '<C-Space>', 'A<C-Space>', { buffer = self.buffer, remap = true, desc = 'Suggest values' })
  map('n', 'q', 'Close', self.close)
  map('n', '<Esc>', 'Close', self.close)
  map('n', 'gi', 'Insert the tests into the source, or not', toggle, 'inline')
  map('n', 'gs', 'Write skeletons, or not', toggle, 'skeleton')
  map('n', 'gr', 'Remember the ranges, or not', toggle, 'remember')
end

function Dialog:listen()
  local function on(events, action)
    vim.api.nvim_create_autocmd(events, {
      buffer = self.buffer,
      callback = function()
        action(self)
      end,
    })
  end
  on({ 'TextChanged', 'TextChangedI', 'TextChangedP' }, self.changed)
  on('VimResized', self.draw)
  on('WinLeave', vim.schedule_wrap(self.close))
end

---@return ocelot.Dialog
local function create(target, description)
  local buffer, lines = vim.api.nvim_create_buf(false, true), form.lines(description)
  local options = vim.bo[buffer]
  options.undolevels = -1 -- so that `u` stops at the first text
  vim.api.nvim_buf_set_lines(buffer, 0, -1, false, lines)
  options.undolevels = vim.go.undolevels
  options.modeline, options.textwidth = false, 0
  options.filetype = 'ocelot-dialog'
  options.syntax = 'ocelot-ranges'

  local remembered = vim.tbl_map(function()
    return true
  end, form.limits(lines).ranges)
  local dialog = setmetatable({
    target = target,
    buffer = buffer,
    first = lines,
    remembered = remembered,
    signature = description.signature,
    notes = form.notes(lines, description, remembered),
    switches = { inline = false, skeleton = false, remember = true },
  }, Dialog)
  dialog:bind_keys()
  dialog:listen()
  return dialog
end

---@param target ocelot.Scope
function M.open(target)
  local kept = dialogs[key_of(target)]
  if kept and kept:tick() and not vim.deep_equal(kept:lines(), kept.first) then
    kept:show() -- without asking what is remembered, which the server would take for seen
    return kept:check()
  end
  server.execute('ocelot.describeInputs', target, function(description)
    if dialogs[key_of(target)] then
      dialogs[key_of(target)]:discard()
    end
    dialogs[key_of(target)] = create(target, description)
    dialogs[key_of(target)]:show()
  end)
end

return M
