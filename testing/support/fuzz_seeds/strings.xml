<resources xmlns:xliff="x" tools:locale="en">
  <string name="a">"It's" \u00e4 <b>%s</b> <xliff:g id="n">%d</xliff:g></string>
  <string name="b" translatable="false">@string/a</string>
  <string name="c"><![CDATA[<a href="/">A\n</a>]]></string>
  <plurals name="n"><item quantity="one">A dog</item><item quantity="other">%d dogs</item></plurals>
  <string-array name="l"><item>A</item><item/></string-array>
</resources>
<resources>
  <!-- Needs review: spans -->
  <string name="a">Es</string><plurals name="n"><item quantity="other">Hunde</item></plurals>
</resources>
