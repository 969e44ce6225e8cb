<w:document><w:body><w:p><w:pPr><w:pStyle w:val="a"/></w:pPr><w:r><w:t>A </w:t><w:tab/><w:br/></w:r><w:bookmarkStart/>
<w:hyperlink><w:r><w:rPr><w:b/><w:lang w:val="en"/></w:rPr><w:t>dog</w:t></w:r></w:hyperlink>
<w:r><w:fldChar w:fldCharType="begin"/><w:instrText>HYPERLINK a</w:instrText><w:fldChar w:fldCharType="separate"/><w:t>runs</w:t><w:fldChar w:fldCharType="end"/></w:r>
<w:fldSimple w:instr="PAGE"><w:r><w:t>1</w:t></w:r></w:fldSimple><w:sdt><w:sdtPr/><w:sdtContent><w:r><w:t>far</w:t></w:r></w:sdtContent></w:sdt>
<w:r><w:rPr><w:vertAlign w:val="superscript"/></w:rPr><w:t>2</w:t><w:pict><w:p><w:r><w:t>A box</w:t></w:r></w:p></w:pict></w:r></w:p></w:body>
<w:docDefaults><w:rPrDefault/></w:docDefaults></w:document>
