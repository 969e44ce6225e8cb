<?xml version="1.0" encoding="UTF-8"?>
<mteval>
<srcset srclang="english">
<doc docid="1">
<url>a</url>
<seg id="1"> A dog runs. </seg>
</doc>
</srcset>
</mteval>
