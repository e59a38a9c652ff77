<?xml version="1.0" encoding="UTF-8"?>
<mime-info xmlns="http://www.freedesktop.org/standards/shared-mime-info">
  <mime-type type="application/x-qtviz">
    <comment>qtviz document</comment>
    <icon name="qtviz"/>
    <glob pattern="*.qtviz"/>
    <magic priority="80">
      <match type="string" offset="68" value="qtvz"/>
    </magic>
  </mime-type>
</mime-info>
